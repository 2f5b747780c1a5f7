"""A server on loopback that passes requests on to another, and lets a test step in before each.

`step_in` may give a status, headers and a body, which are then the answer.
"""

import http.client
import http.server
import threading


def s3_error(code, **fields):
    more = "".join(f"<{name}>{value}</{name}>" for name, value in fields.items())
    return f"<Error><Code>{code}</Code>{more}</Error>".encode()


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def pass_on(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        answer = self.server.step_in(self)
        if answer == "refuse":
            return self.send_error(400)
        if isinstance(answer, tuple):
            return self.reply(*answer)
        upstream = http.client.HTTPConnection(self.server.upstream)
        upstream.request(self.command, self.path, self.body or None, dict(self.headers))
        reply = upstream.getresponse()
        body = reply.read()
        upstream.close()
        return self.reply(reply.status, {"ETag": reply.getheader("ETag", "")}, body)

    def reply(self, status, headers, body):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_PUT = do_POST = do_DELETE = pass_on

    def log_message(self, *_):
        pass


class Relay(http.server.ThreadingHTTPServer):
    def __init__(self, upstream_url):
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream = upstream_url.removeprefix("http://")
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.step_in = lambda request: None
        threading.Thread(target=self.serve_forever, args=[0.02]).start()

    def before_upload(self, ending, action):
        """Once, for the next PUT to a path with that ending. The action may change the request's
        `body`, or give "refuse"."""

        def step_in(request):
            if request.command == "PUT" and request.path.endswith(ending):
                self.step_in = lambda request: None
                return action(request)
            return None

        self.step_in = step_in

    def stop(self):
        self.shutdown()
        self.server_close()
