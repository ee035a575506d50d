"""An HTTP server on the loopback address. Every path starts with a secret token, which keeps others out."""

import json
import logging
import re
import secrets
import socketserver
import sys
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from fewbox.errors import FewboxError

logger = logging.getLogger(__name__)

LOOPBACK = "127.0.0.1"
USUAL_PORTS = range(8080, 8180)

# Any port, since an SSH tunnel may change it. Another name is a site that points its DNS at this machine.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_LONGEST_REQUEST = 1 << 20  # bytes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

Answer = Callable[[str, dict[str, Any]], dict[str, Any] | bytes]  # given a request's name and its JSON


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # where it would let two programs share the port
    request_queue_size = 32  # a page asks for all its scripts at once

    def __init__(self, port: int, answer: Answer) -> None:
        super().__init__((LOOPBACK, port), _Handler)
        self.answer, self.token, self.closed = answer, secrets.token_urlsafe(24), False
        self.launch_codes: set[str] = set()

    @staticmethod
    def on_port(port: int | None, answer: Answer) -> "Server":
        """With no port, takes the first free one of the usual. Port 0 takes any."""
        for candidate in USUAL_PORTS if port is None else ():
            with suppress(OSError):
                return Server(candidate, answer)
        try:
            return Server(port or 0, answer)
        except OSError as error:
            raise FewboxError(f"cannot listen on port {port}: {error.strerror or error}") from error

    def address(self, secret: str | None = None) -> str:
        return f"http://{LOOPBACK}:{self.server_address[1]}/{secret or self.token}/"

    def launch_address(self) -> str:
        """It leads to the address once. Other accounts can read the command line that starts a browser."""
        self.launch_codes.add(code := secrets.token_urlsafe(24))
        return self.address(code)

    def close(self) -> None:
        self.closed = True  # for the connections that are kept alive
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a closed tab
            logger.exception("The studio could not answer")


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        if (name := self._admitted_path()) is None:
            return
        files = {path.name: path for path in _PAGE.iterdir() if path.suffix in _TYPES}
        if path := files.get(name or "index.html"):
            self._send(HTTPStatus.OK, path.read_bytes(), f"{_TYPES[path.suffix]}; charset=utf-8")
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (name := self._admitted_path()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > _LONGEST_REQUEST:
            return self._refuse(HTTPStatus.BAD_REQUEST, "The request is too long.")
        try:
            answer = self.server.answer(name, json.loads(self.rfile.read(int(length))))
        except FewboxError as error:
            return self._refuse(HTTPStatus.CONFLICT, str(error))
        except Exception as error:  # the page must hear of it, whatever it is
            logger.exception("The studio could not do that")
            return self._refuse(HTTPStatus.INTERNAL_SERVER_ERROR, f"The studio could not do that: {error!r}")
        if isinstance(answer, bytes):
            self._send(HTTPStatus.OK, answer, "application/octet-stream")
        else:
            self._send(HTTPStatus.OK, json.dumps(answer).encode(), "application/json")

    def _admitted_path(self) -> str | None:
        """What follows the token. None if the request has been answered in another way."""
        hosts, origins = self.headers.get_all("Host", []), self.headers.get_all("Origin", [])
        secret, slash, rest = self.path.partition("?")[0].removeprefix("/").partition("/")
        is_token = secrets.compare_digest(secret.encode(), self.server.token.encode())
        if self.server.closed:
            self.close_connection = True
        elif (
            len(hosts) != 1
            or not _OWN_HOST.fullmatch(hosts[0].lower())
            or origins not in ([], [f"http://{hosts[0]}"])
        ):
            self._refuse(HTTPStatus.FORBIDDEN, "The studio answers only its own page.")
        elif is_token and slash:
            return rest
        elif is_token or secret in self.server.launch_codes:
            self.server.launch_codes.discard(secret)
            self._send(
                HTTPStatus.SEE_OTHER, b"", "text/plain", Location=f"/{self.server.token}/", Connection="close"
            )
        else:
            self._refuse(
                HTTPStatus.FORBIDDEN,
                "Open the whole address that `fewbox studio` printed when it last started.",
            )
        return None

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        """The connection ends, since the request's body may be unread."""
        self._send(
            status, reason.encode(errors="backslashreplace"), "text/plain; charset=utf-8", Connection="close"
        )

    def _send(self, status: HTTPStatus, body: bytes, kind: str, **more: str) -> None:
        self.send_response(status)
        for name, value in (
            _HEADERS | more | {"Content-Type": kind, "Content-Length": str(len(body))}
        ).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Paths hold the token."""
