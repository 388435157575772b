"""An HTTP relay in front of MinIO, which counts what passes and can be told to misbehave."""

import threading
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import urlsplit

SLOW_DOWN = (
    b"<Error><Code>SlowDown</Code><Message>Please reduce your request rate.</Message></Error>"
)


class Exchange(NamedTuple):
    method: str
    path: str
    size: int


@dataclass
class Relay:
    """``fault(method, path)`` may return "busy" for a 503, or "drop" to cut the answer short."""

    url: str = ""
    log: list[Exchange] = field(default_factory=list)
    fault = staticmethod(lambda method, path: None)


@contextmanager
def relay_to(endpoint):
    relay = Relay()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def forward(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = relay.fault(self.command, self.path)
            if fault == "busy":
                status, headers, body = 503, [("Content-Length", len(SLOW_DOWN))], SLOW_DOWN
            else:
                with closing(HTTPConnection(urlsplit(endpoint).netloc)) as server:
                    server.request(self.command, self.path, sent, dict(self.headers))
                    answer = server.getresponse()
                    status, headers, body = answer.status, answer.getheaders(), answer.read()
                if answer.chunked:
                    headers = [("Content-Length", len(body))]
            relay.log.append(Exchange(self.command, self.path, len(body)))
            self.send_response_only(status)
            for name, value in headers:
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body[: len(body) // 2] if fault == "drop" else body)
            self.close_connection |= fault == "drop"

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward

        def handle(self):
            with suppress(ConnectionError):  # the tests kill their clients
                super().handle()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        relay.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield relay
        finally:
            server.shutdown()
