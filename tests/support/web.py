"""An HTTP server on the loopback interface that notes its requests."""

import collections
import contextlib
import http.server
import threading

Request = collections.namedtuple("Request", "method path headers body")


class Handler(http.server.BaseHTTPRequestHandler):
    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, body)
        self.server.requests.append(request)
        status = self.server.status_for(request)
        if status is None:
            self.rfile.read(1)  # Hangs until the client has gone.
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "5")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(b"reply")

    do_GET = do_HEAD = do_POST = do_PUT = answer

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    """`status_for` gives the status for a request, or None to let it hang."""

    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.requests = []
        self.status_for = lambda request: 200

    @contextlib.contextmanager
    def serving(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        with self:
            try:
                yield self
            finally:
                self.shutdown()
