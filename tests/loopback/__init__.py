"""A scriptable Messages API on 127.0.0.1, which the real SDK and the real Claude Code both talk to.

with Server() as server:
    server.route = lambda request: skill("pdf") if "PDF" in request.query else answer("Hello.")
"""

from tests.loopback.batches import Batch
from tests.loopback.faults import Fault, drop, hang, status, usage_limit
from tests.loopback.replies import Reply, answer, refusal, skill, stopped, thinking, tool
from tests.loopback.request import Request
from tests.loopback.server import Server

__all__ = [
    "Batch",
    "Fault",
    "Reply",
    "Request",
    "Server",
    "answer",
    "drop",
    "hang",
    "refusal",
    "skill",
    "status",
    "stopped",
    "thinking",
    "tool",
    "usage_limit",
]
