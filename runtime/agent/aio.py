"""The agent for asyncio. Its loop runs in threads of its own, and the host's callables run on the host's loop."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace
from typing import Any

from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.agent.models import Model, OpenAIModel
from turnchart.runtime.aio import AsyncRuntime
from turnchart.runtime.engine.result import Result

_THREADS = ThreadPoolExecutor(256, "turnchart-agent")
"""Each waits on a model for seconds, which would starve the loop's few default threads."""


class AsyncAgent:
    """Takes what `Agent` takes. Make it inside the loop; `send`, the hooks and a model's methods may be coroutines."""

    def __init__(self, runtime: AsyncRuntime, model: Model | str | None, send: Callable[..., object], **options: Any):
        self._loop = asyncio.get_running_loop()
        plain = OpenAIModel(model) if isinstance(model, str) else model
        methods: Any = plain and SimpleNamespace(read=self._awaiting(plain.read), write=self._awaiting(plain.write))
        hooks: dict[str, Any] = {
            name: self._awaiting(options[name]) for name in ("hand_off", "perform") if options.get(name)
        }
        self.sync = Agent(runtime.sync, methods, self._awaiting(send), **options | hooks)

    async def handle(self, subject: str, text: str, **options: Any) -> list[Result]:
        """Cancelling it does not stop the reply, so retry under the same `id`."""
        return await self._loop.run_in_executor(_THREADS, partial(self.sync.handle, subject, text, **options))

    async def work(self) -> None:
        """Fire timers and speak first, until cancelled."""
        worker = self.sync.worker()
        running = self._loop.run_in_executor(_THREADS, worker.run)
        try:
            await asyncio.shield(running)
        finally:
            worker.stop()
            await running

    def _awaiting(self, call: Callable[..., Any]) -> Callable[..., Any]:
        async def awaited(pending: Any) -> Any:
            return await pending

        def run(*arguments: Any) -> Any:
            if inspect.isawaitable(result := call(*arguments)):
                return asyncio.run_coroutine_threadsafe(awaited(result), self._loop).result()
            return result

        return run
