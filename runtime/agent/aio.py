"""The agent for asyncio. Its loop runs in threads of its own, and the host's callables run on the host's loop."""

import asyncio
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

from turnchart.runtime.agent.agent import Agent
from turnchart.runtime.agent.models import Model, OpenAIModel
from turnchart.runtime.aio import THREADS, AsyncRuntime, on_this_loop, run_until_cancelled
from turnchart.runtime.engine.result import Result


class AsyncAgent:
    """Takes what `Agent` takes. Make it inside the loop; `send`, the hooks and a model's methods may be coroutines."""

    def __init__(self, runtime: AsyncRuntime, model: Model | str | None, send: Callable[..., object], **options: Any):
        awaiting = partial(on_this_loop, plain_too=False)
        plain = OpenAIModel(model) if isinstance(model, str) else model
        methods: Any = plain and SimpleNamespace(read=awaiting(plain.read), write=awaiting(plain.write))
        hooks: dict[str, Any] = {name: awaiting(options[name]) for name in ("hand_off", "perform") if options.get(name)}
        self.sync = Agent(runtime.sync, methods, awaiting(send), **options | hooks)

    async def handle(self, subject: str, text: str, **options: Any) -> list[Result]:
        """Cancelling it does not stop the reply, so retry under the same `id`."""
        return await asyncio.wrap_future(THREADS.submit(self.sync.handle, subject, text, **options))

    async def work(self) -> None:
        """Fire timers and speak first, until cancelled."""
        await run_until_cancelled(self.sync.worker())
