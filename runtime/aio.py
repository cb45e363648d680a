"""The runtime for asyncio. Whatever touches the database or a file runs in a thread, so the loop never waits.

Cancelling a call does not undo it: its transaction still commits, so retry under the same id.
"""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial, wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox, Retries
from turnchart.runtime.conversation.delivery.worker import Pace, Worker
from turnchart.runtime.conversation.reply import Outgoing
from turnchart.runtime.conversation.tools import ProviderTools
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.engine.machine import Machine
from turnchart.runtime.engine.result import Result
from turnchart.runtime.runtime import Runtime

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R", bound="AsyncRuntime")
AsyncSink = Callable[[Delivery], Awaitable[object] | object]

THREADS = ThreadPoolExecutor(256, "turnchart-agent")
"""For what waits on a model or runs for long, which would starve the loop's few default threads."""


def _in_thread(
    method: Callable[Concatenate[Any, P], T], then: Callable[[Any], None] = lambda _wrapper: None
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]:
    """Make a wrapper's coroutine out of a method of its `sync`. `then` runs after it, in the same thread."""

    def call(wrapper: Any, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        outcome = method(wrapper.sync, *arguments, **keywords)
        then(wrapper)
        return outcome

    @wraps(method)
    async def awaited(wrapper: Any, /, *arguments: P.args, **keywords: P.kwargs) -> T:
        return await asyncio.to_thread(call, wrapper, *arguments, **keywords)

    return awaited


def _getter(name: str) -> Any:
    """Make a wrapper's coroutine out of a property of its `sync`."""
    return _in_thread(lambda sync: getattr(sync, name))


class AsyncMachine:
    def __init__(self, machine: Machine) -> None:
        self.sync, self.name, self.subject, self.key = machine, machine.name, machine.subject, machine.key

    send = _in_thread(Machine.send)
    state: Callable[[], Awaitable[str]] = _getter("state")
    states: Callable[[], Awaitable[tuple[str, ...]]] = _getter("states")
    data: Callable[[], Awaitable[Any]] = _getter("data")
    timers: Callable[[], Awaitable[dict[str, datetime]]] = _getter("timers")


class AsyncTurn(ProviderTools):
    """`prompt`, `tools` and `outgoing` are plain attributes, brought up to date by the methods that change them."""

    def __init__(self, turn: Turn) -> None:
        self.sync, self.id, self.subject, self.duplicate = turn, turn.id, turn.subject, turn.duplicate
        self.prompt, self.tools, self.reading = turn.prompt, turn.tools, turn.reading
        self.outgoing: list[Outgoing] = turn.outgoing if turn.duplicate else []
        self.brought_up: Result | None = None

    def __getattr__(self, machine: str) -> AsyncMachine | None:
        """The instance in focus, as `Turn` gives it."""
        if machine == "sync" or machine not in self.sync.focus:
            raise AttributeError(f"'AsyncTurn' object has no attribute {machine!r}")
        return AsyncMachine(instance) if (instance := getattr(self.sync, machine)) else None

    def _refresh_prompt(self) -> None:
        self.prompt, self.tools = self.sync.prompt, self.sync.tools

    def _refresh_reply(self) -> None:
        self.outgoing, self.brought_up = self.sync.outgoing, self.sync.brought_up

    call = _in_thread(Turn.call, _refresh_prompt)
    report = _in_thread(Turn.report, _refresh_prompt)
    finish = _in_thread(Turn.finish, _refresh_reply)
    delivered = _in_thread(Turn.delivered, _refresh_reply)
    failed = _in_thread(Turn.failed, _refresh_reply)
    said = _in_thread(Turn.said)
    brief: Callable[[], Awaitable[str]] = _getter("brief")
    overtaken: Callable[[], Awaitable[bool]] = _getter("overtaken")


class AsyncOutbox:
    def __init__(self, outbox: Outbox) -> None:
        self.sync = outbox

    lease = _in_thread(Outbox.lease)
    recheck = _in_thread(Outbox.recheck)
    ack = _in_thread(Outbox.ack)
    fail = _in_thread(Outbox.fail)
    rows = _in_thread(Outbox.rows)
    retry = _in_thread(Outbox.retry)
    drop = _in_thread(Outbox.drop)

    async def drain(self, sink: AsyncSink, *, subject: str | None = None, at: datetime | None = None) -> list[Delivery]:
        return await asyncio.to_thread(self.sync.drain, on_this_loop(sink), subject=subject, at=at)


class AsyncRuntime:
    """Wraps a `Runtime`, which stays at hand as `sync`."""

    def __init__(self, runtime: Runtime) -> None:
        self.sync, self.outbox, self.now = runtime, AsyncOutbox(Outbox(runtime)), runtime.now

    close = _in_thread(Runtime.close)
    configure = _in_thread(Runtime.configure)
    unread = _in_thread(Runtime.unread)
    conversation = _in_thread(Runtime.conversation)
    said = _in_thread(Runtime.said)
    tick = _in_thread(Runtime.tick)

    @classmethod
    def open(cls, db: str | os.PathLike[str], **settings: Any) -> "_Opening[Self]":
        """Takes what `Runtime.open` takes. Await it, or use it in `async with`."""
        return _Opening(lambda: cls(Runtime.open(db, **settings)))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()

    def machine(self, name: str, subject: str, key: str | None = None) -> AsyncMachine:
        return AsyncMachine(self.sync.machine(name, subject, key))

    async def turn(
        self, subject: str, *, id: str | None = None, at: datetime | None = None, text: str | None = None
    ) -> AsyncTurn:
        return await asyncio.to_thread(lambda: AsyncTurn(Turn(self.sync, subject, id=id, at=at, text=text)))

    async def work(self, sink: AsyncSink, retries: Retries | None = None, pace: Pace | None = None) -> None:
        """Fire timers and deliver the outbox until cancelled. What is in flight then lands first."""
        await run_until_cancelled(Worker(Outbox(self.sync, retries), on_this_loop(sink), pace))


class _Opening(Generic[R]):
    def __init__(self, opening: Callable[[], R]) -> None:
        self._opening = opening

    def __await__(self) -> Generator[Any, None, R]:
        return asyncio.to_thread(self._opening).__await__()

    async def __aenter__(self) -> R:
        self._runtime = await self
        return self._runtime

    async def __aexit__(self, *_error: object) -> None:
        await self._runtime.close()


async def run_until_cancelled(worker: Worker) -> None:
    running = asyncio.get_running_loop().run_in_executor(THREADS, worker.run)
    try:
        await asyncio.shield(running)
    finally:
        worker.stop()
        await running


def on_this_loop(call: Callable[..., Any], *, plain_too: bool = True) -> Callable[..., Any]:
    """Wrap a host's function, which may be a coroutine, so that a thread can call it and it runs on the host's loop.

    Unless `plain_too`, a function that is no coroutine stays in the thread, where it may block.
    """
    loop = asyncio.get_running_loop()

    async def finish(begin: Callable[[], Any]) -> Any:
        return await result if inspect.isawaitable(result := begin()) else result

    def run(*arguments: Any) -> Any:
        begin = partial(call, *arguments) if plain_too else partial(lambda result: result, call(*arguments))
        return asyncio.run_coroutine_threadsafe(finish(begin), loop).result()

    run.confirms = getattr(call, "confirms", True)  # type: ignore[attr-defined]
    return run
