"""Running a server's blocking calls: in order for each subject, and side by side for different subjects."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_MOST_THREADS = 256


class Lanes:
    """A call waits for its subject before it takes a thread, so a subject that is stuck holds one thread only."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._threads = ThreadPoolExecutor(_MOST_THREADS, "turnchart-call")

    async def run(self, subject: str | None, work: Callable[[], T]) -> T:
        async with asyncio.Lock() if subject is None else self._locks.setdefault(subject, asyncio.Lock()):
            return await asyncio.get_running_loop().run_in_executor(self._threads, work)
