"""A web server on loopback that serves a folder, and misbehaves as it is told to."""

import contextlib
import gzip
import http.server
import threading
import time
import zlib


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        path = self.server.root / self.path.lstrip("/")
        self.start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        self.close_connection = True
        if not path.is_file():
            return self.send_error(404)
        self.data = path.read_bytes()
        self.extra_headers = {}
        behave = whole
        if self.path.endswith(self.server.ending):
            self.server.asked.append((self.start, time.monotonic()))
            script = self.server.script
            behave = script.pop(0) if len(script) > 1 else script[0]
        with contextlib.suppress(ConnectionError):
            behave(self)

    def head(self, ranges=True, length=True):
        """Sends the headers, and gives the body that they announce."""
        start = self.start if ranges else 0
        self.send_response(206 if start else 200)
        if start:
            self.send_header(
                "Content-Range", f"bytes {start}-{len(self.data) - 1}/{len(self.data)}"
            )
        for name, value in self.extra_headers.items():
            self.send_header(name, value)
        if length:
            self.send_header("Content-Length", len(self.data) - start)
        self.send_header("Connection", "close")
        self.end_headers()
        return self.data[start:]

    def log_message(self, *_):
        pass


def whole(request):
    request.wfile.write(request.head())


def ignoring_ranges(request):
    request.wfile.write(request.head(ranges=False))


def cut(size, **options):
    return lambda request: request.wfile.write(request.head(**options)[:size])


def encoded(name="gzip", encode=lambda data: gzip.compress(data, 1, mtime=0), then=whole):
    """Serves the file as if it were stored with that Content-Encoding."""

    def behave(request):
        request.data = encode(request.data)
        request.extra_headers = {"Content-Encoding": name, "ETag": f'"{zlib.crc32(request.data)}"'}
        then(request)

    return behave


def status(code, retry_after=None):
    def behave(request):
        request.send_response(code)
        if retry_after:
            request.send_header("Retry-After", retry_after)
        request.send_header("Content-Length", 0)
        request.send_header("Connection", "close")
        request.end_headers()

    return behave


def flood(start, piece, pause=0):
    """Sends until the client hangs up, but for no more than a minute."""

    def behave(request):
        start(request)
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline and not request.server.is_stopping:
            request.wfile.write(piece)
            time.sleep(pause)
        request.server.sent_until_deadline = not request.server.is_stopping

    return behave


def raw(text):
    return lambda request: request.wfile.write(text)


endless = flood(cut(None, length=False), bytes(65536))
endless_headers = flood(raw(b"HTTP/1.1 200 OK\r\n"), b"X-More: " + b"x" * 900 + b"\r\n")
endless_refusal = flood(raw(b"HTTP/1.1 503 Busy\r\n\r\n"), bytes(65536))
endless_redirect = flood(raw(b"HTTP/1.1 302 Found\r\nLocation: /\r\n\r\n"), bytes(65536))
dripping = flood(lambda request: request.head(), b"x", pause=0.2)
silent = flood(raw(b""), b"", pause=0.2)


class FaultyServer(http.server.ThreadingHTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root = root
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.is_stopping = self.sent_until_deadline = False
        self.answer("", whole)
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def answer(self, ending, *script):
        """Paths with that ending get these answers in turn, and the last one from then on."""
        self.ending, self.script, self.asked = ending, list(script), []

    def stop(self):
        self.is_stopping = True
        self.shutdown()
        self.server_close()
