"""The Message Batches API: create, retrieve, list and results."""

import json
import random
import re
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from tests.loopback.faults import status
from tests.loopback.request import Request

PATH = "/v1/messages/batches"
_CUSTOM_ID = re.compile(r"[a-zA-Z0-9_-]{1,64}")


@dataclass
class Batch:
    id: str
    requests: list[Request]
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    results: list[dict] | None = None
    """None while the batch is in progress."""


class BatchService:
    def __init__(self, server):
        self._server = server
        self._lock = threading.Lock()

    def respond(self, method, path, headers, body):
        """A JSON object, the bytes of a results file, or a fault."""
        with self._lock:
            if method == "POST":
                return self._create(body["requests"], headers)
            if path == PATH:
                return self._list()
            name, _, results = path.removeprefix(f"{PATH}/").partition("/")
            batch = next((batch for batch in self._server.batches if batch.id == name), None)
            if batch is None or (results and batch.results is None):
                return status(404, message=f"{path} was not found")
            if results:
                return "".join(json.dumps(entry) + "\n" for entry in batch.results).encode()
            if batch.results is None and not self._server.hold_batches:
                self._finish(batch)
            return self._describe(batch)

    def _create(self, entries, headers):
        ids = [entry["custom_id"] for entry in entries]
        if not ids or len(set(ids)) < len(ids) or not all(map(_CUSTOM_ID.fullmatch, ids)):
            return status(400, message="each custom_id must be unique, and 1 to 64 letters, digits, _ or -")
        requests = [Request(PATH, headers, e["params"], len(json.dumps(e["params"])), e["custom_id"]) for e in entries]
        batch = Batch(f"msgbatch_{len(self._server.batches):04}", requests)
        for request in requests:
            self._server.record(request)
        self._server.batches.append(batch)
        return self._describe(batch)

    def _list(self):
        data = [self._describe(batch) for batch in reversed(self._server.batches)]
        first, last = (data[0]["id"], data[-1]["id"]) if data else (None, None)
        return {"data": data, "has_more": False, "first_id": first, "last_id": last}

    def _finish(self, batch):
        results = [{"custom_id": request.custom_id, "result": self._result(request)} for request in batch.requests]
        random.Random(batch.id).shuffle(results)
        batch.results = results

    def _result(self, request):
        fault = self._server.fault(request)
        if fault is None:
            return {"type": "succeeded", "message": self._server.message_for(request)}
        return {"type": "errored", "error": fault.body} if fault.kind == "status" else {"type": "expired"}

    def _describe(self, batch):
        ended = batch.results is not None
        counts = dict.fromkeys(("succeeded", "errored", "canceled", "expired"), 0)
        for entry in batch.results or ():
            counts[entry["result"]["type"]] += 1
        return {
            "id": batch.id,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "request_counts": counts | {"processing": 0 if ended else len(batch.requests)},
            "created_at": batch.created_at.isoformat(),
            "expires_at": (batch.created_at + timedelta(days=1)).isoformat(),
            "ended_at": batch.created_at.isoformat() if ended else None,
            "archived_at": None,
            "cancel_initiated_at": None,
            "results_url": f"{self._server.url}{PATH}/{batch.id}/results" if ended else None,
        }
