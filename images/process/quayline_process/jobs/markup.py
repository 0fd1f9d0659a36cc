"""Turns a posting's untrusted HTML into plain text."""

import html
import re
from html.parser import HTMLParser

from quayline.datasets.jobs_feed import without_footer

_BLOCKS = re.compile(r"p|div|br|hr|li|ul|ol|h[1-6]|tr|table|section|article|blockquote|pre|d[ltd]")
_CELLS = ("td", "th")
_UNSEEN = ("script", "style")
_REAL_TAG = re.compile(r"</?[a-zA-Z]")
_ESCAPED_TAG = re.compile(r"&lt;/?[a-zA-Z]")


def plain_text(description: str) -> str:
    """A line for each paragraph or list item."""
    markup = without_footer(description)
    # About a tenth of postings arrive escaped as a whole. In the others, &lt;div&gt; is meant as text.
    if len(_ESCAPED_TAG.findall(markup)) > len(_REAL_TAG.findall(description)):
        markup = html.unescape(markup)
    parser = _Text()
    parser.feed(markup)
    parser.close()
    lines = (tidy(line) for line in "".join(parser.pieces).split("\n"))
    return "\n".join(filter(None, lines))


def tidy(text: str) -> str:
    """Single spaces, and nothing that PostgreSQL or UTF-8 cannot hold."""
    return " ".join(text.replace("\0", "").encode(errors="replace").decode().split())


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.hidden = tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self.hidden = False
        self.pieces.append("\n" if _BLOCKS.fullmatch(tag) else " " if tag in _CELLS else "")

    def handle_data(self, data: str) -> None:
        if not self.hidden:
            self.pieces.append(data.replace("\n", " "))
