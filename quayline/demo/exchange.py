"""What an imitated source is asked, and what it answers."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Request:
    path: str
    """Below the source's own folder."""
    query: dict[str, str]
    headers: dict[str, str]
    """By lower-case name."""


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def json_response(document: object, status: int = 200) -> Response:
    return Response(status, json.dumps(document).encode(), {"Content-Type": "application/json"})
