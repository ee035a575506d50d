"""A viser server that only this machine can reach, and that only its own page can drive."""

import contextlib
import io
import re
import socket
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from unittest.mock import patch

import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.http11 import Request, Response

from fewbox.errors import FewboxError
from fewbox.studio.accounts import is_stranger

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8080

# Any port, since an SSH tunnel may change it. Another name is a site that points its DNS at this machine.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


def start_server(port: int | None) -> viser.ViserServer:
    """With no port, takes the first free one from the usual. Port 0 takes any."""
    if port:
        _check_free(port)
    serve, guarded = websockets.asyncio.server.serve, []

    def guarded_serve(*args: Any, process_request: Callable, **options: Any) -> Any:
        guarded.append(True)
        return serve(*args, process_request=_guard(process_request), **options)

    # viser has no hook for checking requests, so the guard goes in where it opens its socket.
    with (
        patch.object(websockets.asyncio.server, "serve", guarded_serve),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        server = viser.ViserServer(
            LOOPBACK, USUAL_PORT if port is None else port, "fewbox studio", verbose=False
        )
    if not guarded:
        stop_server(server)
        raise FewboxError(f"the studio cannot guard the server of viser {viser.__version__}")
    return server


def stop_server(server: viser.ViserServer) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        server.stop()


def _check_free(port: int) -> None:
    """viser would quietly move on to the next port."""
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0]
        raise FewboxError(f"cannot listen on port {port}: {cause}") from error


def _guard(serve_page: Callable) -> Callable:
    def process_request(connection: ServerConnection, request: Request) -> Response | None:
        if is_stranger(connection.remote_address, connection.local_address):
            return connection.respond(HTTPStatus.FORBIDDEN, "The studio answers only its own account.\n")
        hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
        own_host = len(hosts) == 1 and _OWN_HOST.fullmatch(hosts[0].lower())
        wants_socket = "Upgrade" in request.headers
        if not own_host or ((wants_socket or origins) and origins != [f"http://{hosts[0]}"]):
            return connection.respond(HTTPStatus.FORBIDDEN, "The studio answers only its own page.\n")
        # A query could tell viser's page to take its orders, scripts included, from somewhere else.
        if request.path != "/":
            return connection.respond(HTTPStatus.NOT_FOUND, "The studio is at /\n")
        if wants_socket:
            return None
        page = serve_page(connection, Request("/", Headers()))  # uncompressed, so that it can be retitled
        page.body = page.body.replace(b"<title>Viser</title>", b"<title>fewbox studio</title>", 1)
        del page.headers["Content-Length"]
        page.headers["Content-Length"] = str(len(page.body))
        page.headers["Content-Security-Policy"] = (
            f"frame-ancestors 'none'; connect-src data: blob: ws://{hosts[0]}"
        )
        return page

    return process_request
