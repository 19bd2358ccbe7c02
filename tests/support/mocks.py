"""Stand-ins, on loopback, for a server that refuses and for a proxy."""

import re
import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit


@contextmanager
def _serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@contextmanager
def refusing_server(status, methods):
    """Its address. As Prefect's server does, it answers a health check without a password."""
    from prefect import __version__

    class Refusing(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_open = self.path.endswith("/health") or self.command not in methods
            is_known = self.path.endswith(("/health", "/hello", "/version"))
            body = f'"{__version__}"'.encode() if is_open else b'{"exception_message": "No"}'
            self.send_response((200 if is_known else 404) if is_open else status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with _serving(Refusing) as address:
        yield address


@contextmanager
def proxy(to=None):
    """Its address, and a list of who called. It speaks HTTP and SOCKS 5, and leads to the URL `to` or to nowhere."""
    calls = []

    class Proxy(socketserver.StreamRequestHandler):
        rbufsize = 0

        def handle(self):
            calls.append(self.client_address)
            if not to:
                return
            if self.request.recv(1, socket.MSG_PEEK) == b"\x05":
                self.request.recv(257)
                self.request.sendall(b"\x05\x00")  # no password is needed
                self.request.recv(262)
                self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))  # connected
            with socket.create_connection(("127.0.0.1", urlsplit(to).port)) as server, suppress(OSError):
                other = {server: self.request, self.request: server}
                while data := (ready := select.select(other, [], [])[0][0]).recv(1 << 16):
                    other[ready].sendall(re.sub(rb"^([A-Z]+ )http://[^/]+", rb"\1", data))

    with _serving(Proxy) as address:
        yield address, calls
