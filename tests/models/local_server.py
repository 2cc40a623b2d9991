"""A server on this machine that stands in for a model's author."""

import hashlib
import os
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock

from neural_enlarge.models.library.catalogue import catalogue
from tests.models.pth_files import zip_bytes
from tests.models.random_weights import compact

MODEL = zip_bytes(compact(scale=4, width=64, depth=2))


@contextmanager
def serving(body=MODEL, status=200, length=None, stall=False, tls=None):
    """Gives a catalogue entry for MODEL whose address redirects, as GitHub's do, to `body`."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            moved = self.path != "/storage"
            self.send_response(302 if moved else status)
            self.send_header("Location", "/storage")
            self.send_header("Content-Length", 0 if moved else length or len(body))
            self.end_headers()
            if not moved:
                self.wfile.write(body)
                finished.wait(30 if stall else 0)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.handle_error = lambda *_: None  # clients hang up on purpose
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/model.pth"
    digest = hashlib.sha256(MODEL).hexdigest()
    try:
        with mock.patch.dict(os.environ, no_proxy="127.0.0.1"):
            yield replace(catalogue()[0], url=url, size=len(MODEL), sha256=digest)
    finally:
        finished.set()
        server.shutdown()
        server.server_close()
