"""A loopback proxy to a test server, which misbehaves once a client has sent certain words."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import sqlalchemy as sa


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        proxy = self.server
        with socket.create_connection(proxy.target) as server, suppress(OSError):
            while True:
                (sender, *_), _, _ = select.select([self.request, server], [], [])
                if not (data := sender.recv(65_536)):
                    return
                if not proxy.is_triggered.is_set() and proxy.words in data.replace(b"\0", b""):
                    proxy.is_triggered.set()
                    if proxy.drops:
                        return
                if proxy.is_triggered.is_set() and not proxy.drops:
                    proxy.is_over.wait()
                    return
                (server if sender is self.request else self.request).sendall(data)


@contextmanager
def proxy_to(url, words, drops=False):
    """It goes silent on every connection or, if it ``drops``, cuts that one. The traffic must not be encrypted."""
    url = sa.make_url(url)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as proxy:
        proxy.target, proxy.words, proxy.drops = (url.host, url.port), words.encode(), drops
        proxy.is_triggered, proxy.is_over = threading.Event(), threading.Event()
        proxy.daemon_threads = True
        proxy.url = url.set(host="127.0.0.1", port=proxy.server_address[1]).render_as_string(False)
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.is_over.set()
            proxy.shutdown()
