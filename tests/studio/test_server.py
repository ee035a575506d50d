import http.client
import os
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from fewbox import FewboxError

viser = pytest.importorskip("viser")
server = pytest.importorskip("fewbox.studio.server")

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Protocol": f"viser-v{viser.__version__}",
}


@pytest.fixture(scope="module")
def running():
    running = server.start_server(0)
    yield running
    server.stop_server(running)


def ask(port, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(
        "GET", path, headers={name: value.format(port=port) for name, value in headers.items()}
    )
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def test_it_listens_on_loopback_and_serves_a_page_that_cannot_be_framed(running):
    assert running.get_host() == "127.0.0.1"
    page = ask(running.get_port())
    assert b"<title>fewbox studio</title>" in page.body
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:{port}"}, 101),
        ({"Origin": "http://localhost:9999", "Host": "localhost:9999"}, 101),  # through a tunnel
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({}, 403),
        ({"Origin": "http://other.example:{port}", "Host": "other.example:{port}"}, 403),
        ({"Origin": "http://localhost.other.example", "Host": "localhost.other.example"}, 403),
    ],
)
def test_only_its_own_page_gets_a_socket(running, headers, status):
    assert ask(running.get_port(), **SOCKET, **headers).status == status


def test_the_page_is_not_served_under_another_name_or_with_a_query(running):
    assert ask(running.get_port(), Host="other.example").status == 403
    assert ask(running.get_port(), "/?websocket=ws://other.example").status == 404


def test_a_port_that_is_taken_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(FewboxError, match="port"):
        server.start_server(taken.getsockname()[1])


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
            assert ask(urlsplit(studio.stdout.readline().strip()).port).status == 200
            studio.send_signal(signal.SIGINT)
            output, errors = studio.communicate(timeout=60)
        finally:
            studio.kill()
    assert (studio.returncode, output) == (0, "")
    assert "Traceback" not in errors


AS_ACCOUNT = """
import os, socket, sys
family, host, port, user = sys.argv[1:]
os.setuid(int(user))
with socket.socket(getattr(socket, family)) as connection:
    connection.connect((host.encode(), int(port)))
    connection.sendall(b"GET / HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n")
    print(int(connection.recv(12)[-3:]))
"""


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="it takes a second account")
@pytest.mark.parametrize(("user", "status"), [(0, 200), (65534, 403)])
@pytest.mark.parametrize(("family", "host"), [("AF_INET", "127.0.0.1"), ("AF_INET6", "::ffff:127.0.0.1")])
def test_another_account_is_refused(running, family, host, user, status):
    if family == "AF_INET6" and not os.path.exists("/proc/net/tcp6"):
        pytest.skip("this machine has no IPv6")
    words = sys.executable, "-c", AS_ACCOUNT, family, host, running.get_port(), user
    assert int(subprocess.check_output(list(map(str, words)))) == status
