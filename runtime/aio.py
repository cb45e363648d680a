"""The runtime for asyncio. Whatever touches the database or a file runs in a thread, so the loop never waits.

Cancelling a call does not undo it: its transaction still commits, so retry under the same id.
"""

import asyncio
import inspect
import os
from collections.abc import Awaitable, Callable, Coroutine, Generator, Mapping
from datetime import datetime
from typing import Any, Generic, Self, TypeVar

from turnchart.machines.core.effects import Effect
from turnchart.runtime.conversation.delivery.outbox import Delivery, Outbox, Retries
from turnchart.runtime.conversation.delivery.worker import Pace, Worker
from turnchart.runtime.conversation.record import StoredMessage
from turnchart.runtime.conversation.reply import Ids, Outgoing
from turnchart.runtime.conversation.reporting import Answer
from turnchart.runtime.conversation.schema import Schema
from turnchart.runtime.conversation.tools import for_anthropic, for_openai
from turnchart.runtime.conversation.turn import Turn
from turnchart.runtime.engine.machine import Machine
from turnchart.runtime.engine.result import Result
from turnchart.runtime.runtime import Runtime

T = TypeVar("T")
R = TypeVar("R", bound="AsyncRuntime")
AsyncSink = Callable[[Delivery], Awaitable[object] | object]


class AsyncMachine:
    def __init__(self, machine: Machine) -> None:
        self.sync, self.name, self.subject, self.key = machine, machine.name, machine.subject, machine.key

    async def send(self, event: Any, data: Any = None, *, id: str | None = None, at: datetime | None = None) -> Result:
        return await asyncio.to_thread(self.sync.send, event, data, id=id, at=at)

    async def state(self) -> str:
        return await asyncio.to_thread(lambda: self.sync.state)

    async def states(self) -> tuple[str, ...]:
        return await asyncio.to_thread(lambda: self.sync.states)

    async def data(self) -> Any:
        return await asyncio.to_thread(lambda: self.sync.data)

    async def timers(self) -> dict[str, datetime]:
        return await asyncio.to_thread(lambda: self.sync.timers)


class AsyncTurn:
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

    @property
    def openai_tools(self) -> list[Schema]:
        return [for_openai(tool) for tool in self.tools]

    @property
    def anthropic_tools(self) -> list[Schema]:
        return [for_anthropic(tool) for tool in self.tools]

    async def call(self, name: str, arguments: Mapping[str, Any] | str | None = None) -> Result:
        def call() -> Result:
            result = self.sync.call(name, arguments)
            self.prompt, self.tools = self.sync.prompt, self.sync.tools
            return result

        return await asyncio.to_thread(call)

    async def report(self, answer: Answer) -> list[Result]:
        def report() -> list[Result]:
            results = self.sync.report(answer)
            self.prompt, self.tools = self.sync.prompt, self.sync.tools
            return results

        return await asyncio.to_thread(report)

    async def brief(self) -> str:
        return await asyncio.to_thread(lambda: self.sync.brief)

    async def finish(self, *, bring_up: bool = True) -> list[Effect]:
        return await self._sending(lambda: self.sync.finish(bring_up=bring_up))

    async def overtaken(self) -> bool:
        return await asyncio.to_thread(lambda: self.sync.overtaken)

    async def said(self, text: str, *, at: datetime | None = None) -> None:
        await asyncio.to_thread(self.sync.said, text, at=at)

    async def delivered(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        return await self._sending(lambda: self.sync.delivered(ids, at=at))

    async def failed(self, ids: Ids | None = None, *, at: datetime | None = None) -> list[Result]:
        return await self._sending(lambda: self.sync.failed(ids, at=at))

    async def _sending(self, step: Callable[[], T]) -> T:
        def run() -> T:
            outcome = step()
            self.outgoing, self.brought_up = self.sync.outgoing, self.sync.brought_up
            return outcome

        return await asyncio.to_thread(run)


class AsyncOutbox:
    def __init__(self, outbox: Outbox) -> None:
        self.sync = outbox

    async def lease(
        self, limit: int = 100, *, subject: str | None = None, at: datetime | None = None
    ) -> list[Delivery]:
        return await asyncio.to_thread(self.sync.lease, limit, subject=subject, at=at)

    async def recheck(self, delivery: Delivery, *, at: datetime | None = None) -> bool:
        return await asyncio.to_thread(self.sync.recheck, delivery, at=at)

    async def ack(self, delivery: Delivery | str, *, at: datetime | None = None, confirmed: bool = True) -> None:
        await asyncio.to_thread(self.sync.ack, delivery, at=at, confirmed=confirmed)

    async def fail(
        self, delivery: Delivery, error: object, *, final: bool = False, at: datetime | None = None
    ) -> Delivery:
        return await asyncio.to_thread(self.sync.fail, delivery, error, final=final, at=at)

    async def drain(self, sink: AsyncSink, *, subject: str | None = None, at: datetime | None = None) -> list[Delivery]:
        return await asyncio.to_thread(self.sync.drain, _on_this_loop(sink), subject=subject, at=at)

    async def rows(self, **which: Any) -> list[Delivery]:
        return await asyncio.to_thread(self.sync.rows, **which)

    async def retry(self, delivery: Delivery | str, *, at: datetime | None = None) -> Delivery:
        return await asyncio.to_thread(self.sync.retry, delivery, at=at)

    async def drop(self, delivery: Delivery | str) -> Delivery:
        return await asyncio.to_thread(self.sync.drop, delivery)


class AsyncRuntime:
    """Wraps a `Runtime`, which stays at hand as `sync`."""

    def __init__(self, runtime: Runtime) -> None:
        self.sync = runtime
        self.outbox = AsyncOutbox(Outbox(runtime))

    @classmethod
    def open(cls, db: str | os.PathLike[str], **settings: Any) -> "_Opening[Self]":
        """Takes what `Runtime.open` takes. Await it, or use it in `async with`."""

        async def opened() -> Self:
            return cls(await asyncio.to_thread(Runtime.open, db, **settings))

        return _Opening(opened)

    async def close(self) -> None:
        await asyncio.to_thread(self.sync.close)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()

    def now(self) -> datetime:
        return self.sync.now()

    def machine(self, name: str, subject: str, key: str | None = None) -> AsyncMachine:
        return AsyncMachine(self.sync.machine(name, subject, key))

    async def configure(self, subject: str, **settings: Any) -> Result:
        return await asyncio.to_thread(self.sync.configure, subject, **settings)

    async def unread(self, subject: str, *, at: datetime | None = None) -> list[Result]:
        return await asyncio.to_thread(self.sync.unread, subject, at=at)

    async def turn(
        self, subject: str, *, id: str | None = None, at: datetime | None = None, text: str | None = None
    ) -> AsyncTurn:
        return await asyncio.to_thread(lambda: AsyncTurn(Turn(self.sync, subject, id=id, at=at, text=text)))

    async def conversation(self, subject: str, *, unsent: bool = False) -> list[StoredMessage]:
        return await asyncio.to_thread(self.sync.conversation, subject, unsent=unsent)

    async def said(self, subject: str, text: str, **options: Any) -> None:
        await asyncio.to_thread(self.sync.said, subject, text, **options)

    async def tick(self, now: datetime | None = None) -> list[Result]:
        return await asyncio.to_thread(self.sync.tick, now)

    async def work(self, sink: AsyncSink, retries: Retries | None = None, pace: Pace | None = None) -> None:
        """Fire timers and deliver the outbox until cancelled. What is in flight then lands first."""
        worker = Worker(Outbox(self.sync, retries), _on_this_loop(sink), pace)
        running = asyncio.ensure_future(asyncio.to_thread(worker.run))
        try:
            await asyncio.shield(running)
        finally:
            worker.stop()
            await running


class _Opening(Generic[R]):
    def __init__(self, opened: Callable[[], Coroutine[Any, Any, R]]) -> None:
        self._opened = opened

    def __await__(self) -> Generator[Any, None, R]:
        return self._opened().__await__()

    async def __aenter__(self) -> R:
        self._runtime = await self._opened()
        return self._runtime

    async def __aexit__(self, *_error: object) -> None:
        await self._runtime.close()


def _on_this_loop(sink: AsyncSink) -> Callable[[Delivery], object]:
    """A sink that threads can call, and that runs where the host's clients live."""
    loop = asyncio.get_running_loop()

    async def run(delivery: Delivery) -> None:
        if inspect.isawaitable(sending := sink(delivery)):
            await sending

    return lambda delivery: asyncio.run_coroutine_threadsafe(run(delivery), loop).result()
