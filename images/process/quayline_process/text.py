"""Tells the encoding of a user's text file."""

from typing import IO

import charset_normalizer

from quayline.errors import DataError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def encoding_of(stream: IO[bytes], name: str) -> str:
    """Rewinds the stream afterwards."""
    # ASCII fits every encoding, so the evidence is the first block that holds anything else.
    sample = next(
        (block for block in iter(lambda: stream.read(1 << 14), b"") if not block.isascii()), "€".encode()
    )
    while not sample[-2:].isascii() and (rest_of_character := stream.read(2)):
        sample += rest_of_character
    stream.seek(0)
    match = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS, threshold=100).best()
    if not match:
        raise DataError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV (UTF-8).")
    return match.encoding
