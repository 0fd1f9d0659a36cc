"""Renders a report as one HTML file that needs no network. `base.html` is the shell that reports extend."""

from datetime import date
from importlib.resources import files

import jinja2
from markupsafe import Markup


def render(template: str, **context: object) -> str:
    """`template` is a path within this step's package. `chart_data` reaches its scripts as `Page.data`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("quayline_publish", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["asset"] = _asset
    environment.filters |= {"number": "{:,.0f}".format, "euro": "€{:,.0f}".format, "day": _day}
    return environment.get_template(template).render(context)


def _asset(path: str) -> Markup:
    """A style sheet or script of this package, as it is."""
    return Markup(files("quayline_publish").joinpath(path).read_text(encoding="utf-8"))


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
