"""Running coroutines side by side, and from synchronous code."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from trigtune.errors import RunStopped

T = TypeVar("T")


async def together(*jobs: Coroutine[Any, Any, None]) -> None:
    """A stop lets the others finish, so that what is paid for is recorded. Any other failure cancels them."""
    stops: list[RunStopped] = []

    async def noting_stop(job: Coroutine[Any, Any, None]) -> None:
        try:
            await job
        except RunStopped as stop:
            stops.append(stop)

    try:
        async with asyncio.TaskGroup() as group:
            for job in jobs:
                group.create_task(noting_stop(job))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from failures.exceptions[0].__cause__
    finally:
        for job in jobs:
            job.close()
    if stops:
        raise stops[0]


def wait_for(job: Coroutine[Any, Any, T]) -> T:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_thread(job)
    return asyncio.run(job)


def _in_thread(job: Coroutine[Any, Any, T]) -> T:
    """A notebook's loop is already running. An interrupt must still reach the job, or it would go on spending."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(job)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                return thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
    finally:
        loop.close()
