"""The `mudserver` command, as a process."""

import signal
import ssl
import subprocess
import urllib.request

import pytest
from websockets.sync.client import connect

from benchmarks.server_process import ServerProcess
from tests.mudserver.net.harness import Client
from tests.support import installed, program, run


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_server_cleanly(stop):
    with ServerProcess("serve", "--web-port", 0, "--limit.line-bytes", 10) as server:
        assert "telnet://127.0.0.1:" in server.log
        ann, visitor = Client(server.port).enter("ann"), Client(server.port)
        assert "limit is 10 bytes" in ann.ask("say a long sentence")
        visitor.until("name")
        server.process.send_signal(stop)
        assert "stopping" in ann.until_closed()
        assert "stopping" in visitor.until_closed()
        assert server.process.wait() == 0


def test_a_proxys_page_may_connect_once_it_is_named():
    with ServerProcess("--web-port", 0, "--web-origin", "https://MUD.example/game/") as server:
        url = f"ws://127.0.0.1:{server.ports['http']}/play"
        with connect(url, origin="https://mud.example", proxy=None) as socket:
            assert "Welcome" in socket.recv() + socket.recv()


def test_play_goes_on_when_the_log_cannot_be_written():
    words = [installed("mudserver"), "--port", "0"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stderr.readline().rpartition("port=")[2])
            server.stderr.close()
            assert "Exits" in Client(port).enter("ann").ask("look")
        finally:
            server.kill()


def test_tls_serves_telnet_and_the_page(tmp_path):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    files = "-out", certificate, "-keyout", key
    subprocess.run([program("openssl"), *request, *files], check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=certificate)
    options = "--tls-port", 0, "--web-port", 0, "--tls-cert", certificate, "--tls-key", key
    with ServerProcess(*options, "--data", tmp_path / "data") as server:
        ann = Client(server.ports["telnets"], trust).enter("ann").register()
        assert "Farewell" in ann.send("quit").until_closed()
        direct = urllib.request.ProxyHandler({})
        browser = urllib.request.build_opener(direct, urllib.request.HTTPSHandler(context=trust))
        assert b"Paperville" in browser.open(f"https://localhost:{server.ports['https']}").read()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--speed nan", "--speed must be"),
        ("--web-port 0 --web-origin mud.example", "such as https://"),
        ("--web-origin https://mud.example", "needs --web-port"),
        ("--tls-port 0", "needs --tls-cert"),
        ("--tls-port 0 --tls-cert missing.pem", "missing.pem"),
    ],
)
def test_mistakes_are_named(options, cause):
    assert cause in run("mudserver", "--port", 0, *options.split(), check=False).stderr


def test_a_port_in_use_is_named(server):
    failed = run("mudserver", "--port", server.port, check=False)
    assert f"port {server.port} is already in use" in failed.stderr
