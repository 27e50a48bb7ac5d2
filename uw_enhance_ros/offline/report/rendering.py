"""Filling the templates, which escape all that they are given."""

import base64
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from uw_enhance_ros.offline.report.clock import duration


def render(template: str, **content: Any) -> str:
    """A name that is not valid text keeps a mark where its bad bytes were."""
    text = _environment().get_template(template).render(**content)
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def jpeg_url(content: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(content).decode()}"


def counted(count: float, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith(("ch", "ss")) else f"{noun}s"
    return f"{count:,.0f} {noun if count == 1 else plural}"


def amount(length: float, stills: bool) -> str:
    return counted(length, "picture") if stills else duration(length)


def date(utc: str) -> str:
    return f"{utc[:10]} {utc[11:19]} UTC" if utc else ""


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {f.__name__: f for f in (amount, counted, date, duration, jpeg_url)}
    return environment
