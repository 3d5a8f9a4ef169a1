"""The server as a test sees it: what to script, and what it records."""

import threading
from contextlib import contextmanager

from tests.loopback.replies import answer, as_message, as_reply, as_structured
from tests.loopback.wire import Listener


class Server:
    """Scripts run on the server's threads. An exception in one is raised again when the block ends."""

    def __init__(self, port=0):
        self.route = lambda request: answer()
        self.rewrite = lambda request: []
        self.fault = lambda request: None
        """Inside a batch, a status makes the request `errored`, and `hang` or `drop` makes it `expired`."""
        self.batch_fault = lambda method, path: None
        """Fails a call to the Batches API itself. With `hang` or `drop` the call takes effect, unanswered."""
        self.hold_batches = False
        """While set, batches stay in progress. Otherwise one ends when it is first checked on."""
        self.probe_latency = 0.0
        self.rewrite_latency = 0.0

        self.requests = []
        self.probes = []
        """The first turn of each probe, failed ones included."""
        self.rewrites = []
        """The first turn of each request for structured output."""
        self.batches = []
        self.tunnels = []
        """Hosts that a client tried to reach with this server as its proxy. Each was refused."""
        self.errors = []
        self.bytes_received = 0
        self.in_flight = 0
        self.peak_in_flight = 0

        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._listener = Listener(self, port)
        self.port = self._listener.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._listener.start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._listener.stop()
        if self.errors:
            raise self.errors[0]

    def message_for(self, request):
        if request.is_rewrite:
            return as_message(as_structured(self.rewrite(request), request), request)
        return as_message(as_reply(self.route(request)), request)

    def take_time(self, request):
        self._closed.wait(self.rewrite_latency if request.is_rewrite else self.probe_latency)

    def record(self, request):
        with self._lock:
            self.requests.append(request)
            if request.turn == 0:
                (self.rewrites if request.is_rewrite else self.probes).append(request)

    def count_bytes(self, size):
        with self._lock:
            self.bytes_received += size

    @contextmanager
    def in_flight_with(self, request):
        self.record(request)
        with self._lock:
            self.in_flight += 1
            self.peak_in_flight = max(self.peak_in_flight, self.in_flight)
        try:
            yield
        finally:
            with self._lock:
                self.in_flight -= 1
