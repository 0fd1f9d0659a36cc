"""An HTTP server on loopback that answers as a test tells it to."""

import contextlib
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Seen:
    path: str
    query: dict
    headers: dict


def reply(body=b"", status=200, headers=None):
    """An answer: a function of the request's handler, whose `seen` is the request."""

    def answer(handler):
        handler.send_response(status)
        for header in ({"Content-Length": str(len(body))} | (headers or {})).items():
            handler.send_header(*header)
        handler.end_headers()
        handler.wfile.write(body)

    return answer


class Server:
    def __init__(self, tls=None):
        self.requests = []
        self.answers = [reply(status=404)]
        self.closing = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                url = urlsplit(self.path)
                self.seen = Seen(url.path, dict(parse_qsl(url.query)), dict(self.headers))
                outer.requests.append(self.seen)
                answer = outer.answers.pop(0) if len(outer.answers) > 1 else outer.answers[0]
                with contextlib.suppress(ConnectionError):
                    answer(self)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"

    def answer(self, *answers):
        """One for each coming request; the last is repeated."""
        self.answers = list(answers)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
