"""HTTP/1.1 for the loopback server: a thread for each connection."""

import json
import re
import socket
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from tests.loopback import batches
from tests.loopback.events import event_stream
from tests.loopback.faults import Fault, status
from tests.loopback.request import Request

# Anthropic's own path (Foundry's too), Bedrock's and Vertex's.
_MESSAGES = re.compile(r".*(/v1/messages|/model/.+/invoke|/models/.+:(rawPredict|streamRawPredict))")


class Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, script, port):
        self.allow_reuse_address = bool(port)
        super().__init__(("127.0.0.1", port), _Handler)
        self.script = script
        self.batch_service = batches.BatchService(script)
        self.connections = set()

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        try:
            super().handle()
        except ConnectionError:
            pass  # Clients are stopped in mid-request on purpose.
        except Exception as error:
            self.server.script.errors.append(error)
        finally:
            self.server.connections.discard(self.connection)

    def _serve(self):
        length = int(self.headers.get("content-length", 0))
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionResetError
        self.server.script.count_bytes(length)
        path = self.path.partition("?")[0]
        headers = {name.lower(): value for name, value in self.headers.items()}
        if self.command == "CONNECT":
            self.server.script.tunnels.append(self.path)
            self._fail(status(403, message="nothing leaves this machine"))
        elif path == "/token":
            self._send(200, json.dumps({"access_token": "dummy-google-token", "expires_in": 3600}).encode())
        elif path.startswith(batches.PATH):
            self._batch_call(path, headers, json.loads(raw or "{}"))
        elif self.command == "POST" and _MESSAGES.fullmatch(path):
            self._message(Request(path, headers, json.loads(raw), length))
        else:
            self._fail(status(404, message=f"{path} was not found"))

    do_CONNECT = do_GET = do_HEAD = do_POST = _serve

    def _message(self, request):
        script = self.server.script
        streamed = request.body.get("stream")
        with script.in_flight_with(request):
            fault = script.fault(request)
            if fault and fault.midway and streamed:
                start = event_stream(script.message_for(request), cut_at="message_delta")
                self._send(200, start, "text/event-stream", {"content-length": len(start) + 1})
            if fault and fault.kind == "hang":
                self.rfile.read(1)
            if not fault:
                script.take_time(request)
                message = script.message_for(request)
        # A request stops counting as in flight before its client can send the next.
        if fault:
            self._fail(fault)
        elif streamed:
            self._send(200, event_stream(message), "text/event-stream")
        else:
            self._send(200, json.dumps(message).encode())

    def _batch_call(self, path, headers, body):
        outcome = fault = self.server.script.batch_fault(self.command, path)
        # A call whose answer is lost has still had its effect.
        if fault is None or fault.kind != "status":
            outcome = self.server.batch_service.respond(self.command, path, headers, body)
        if fault and fault.kind == "hang":
            self.rfile.read(1)
        if fault or isinstance(outcome, Fault):
            self._fail(fault or outcome)
        elif isinstance(outcome, bytes):
            self._send(200, outcome, "application/binary")
        else:
            self._send(200, json.dumps(outcome).encode())

    def _fail(self, fault):
        if fault.kind == "status":
            self._send(fault.code, json.dumps(fault.body).encode(), headers=fault.headers)
        else:
            self.close_connection = True

    def _send(self, code, body, content_type="application/json", headers=None):
        headers = {"content-type": content_type, "content-length": len(body), **(headers or {})}
        head = f"HTTP/1.1 {code} Scripted\r\n" + "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        self.wfile.write(f"{head}\r\n".encode() + (b"" if self.command == "HEAD" else body))
