import http.client
import signal
import socket
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from fewbox import FewboxError
from fewbox.studio.server import Server


@pytest.fixture(scope="module")
def server():
    server = Server.on_port(0, lambda name, request: {"asked": name})
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    yield server
    server.close()


def ask(address, method="GET", **headers):
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.hostname, url.port, timeout=60)
    headers = {name: value.format(port=url.port) for name, value in headers.items()}
    connection.request(method, url.path, b"{}" if method == "POST" else None, headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def test_it_listens_on_loopback_and_serves_a_page_that_cannot_be_framed(server):
    assert server.server_address[0] == "127.0.0.1"
    page = ask(server.address())
    assert b"<title>fewbox studio</title>" in page.body
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(("method", "name"), [("GET", ""), ("GET", "main.js"), ("POST", "undo")])
def test_nothing_is_served_without_the_token(server, method, name):
    assert ask(server.address() + name, method).status == 200
    for address in (server.address(server.token[:-1]), server.address().replace(f"{server.token}/", "")):
        refusal = ask(address + name, method)
        assert refusal.status == 403 and server.token.encode() not in refusal.body


def test_the_address_that_a_browser_is_started_with_works_once(server):
    address = server.launch_address()
    assert server.token not in address
    assert ask(address).headers["Location"] == urlsplit(server.address()).path
    assert ask(address).status == 403


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:{port}"}, 200),
        ({"Origin": "http://localhost:9999", "Host": "localhost:9999"}, 200),  # through a tunnel
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://other.example:{port}", "Host": "other.example:{port}"}, 403),
        ({"Origin": "http://localhost.other.example", "Host": "localhost.other.example"}, 403),
    ],
)
def test_only_its_own_page_is_answered(server, headers, status):
    assert ask(server.address() + "undo", "POST", **headers).status == status


def test_only_the_files_of_the_page_are_served(server):
    assert ask(server.address() + "../server.py").status == 404


def test_a_port_that_is_taken_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(FewboxError, match="port"):
        Server.on_port(taken.getsockname()[1], lambda name, request: {})


def test_the_command_prints_its_address_and_stops_cleanly(folder):
    command = [sys.executable, "-m", "fewbox", "studio", folder, "--port", "0", "--no-browser"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell ignores it
    ) as studio:
        try:
            assert ask(studio.stdout.readline().strip()).status == 200
            studio.send_signal(signal.SIGINT)
            output, errors = studio.communicate(timeout=300)
        finally:
            studio.kill()
    assert (studio.returncode, output) == (0, "")
    assert "Traceback" not in errors
