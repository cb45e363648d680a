"""What the agent needs of a model, and that on any OpenAI-compatible endpoint."""

import json
import os
import threading
import time
from collections import Counter
from concurrent.futures import Future
from http.client import responses
from typing import Any, Protocol

from turnchart.machines.errors import InvalidSetting, TurnchartError, needing
from turnchart.runtime.conversation.model_output import without_thoughts
from turnchart.runtime.conversation.reading import Reading
from turnchart.runtime.conversation.schema import Schema

Messages = list[dict[str, str]]

FORMATS = ("json_schema", "json_object", "text")
"""The ways to ask for a reading, the strictest first."""

_REJECTIONS = (400, 404, 415, 422, 501)
"""The statuses with which servers turn down a format."""

_ENDINGS = ("", "stop", "end_turn", "stop_sequence", "eos", "eos_token")
"""The values of `finish_reason` that mean a whole answer. Each provider has its own names for a broken one."""

_CLIENT_OPTIONS = ("extra_headers", "extra_query")


class ModelFailed(TurnchartError):
    """A model gave no usable answer.

    The message is safe to log. `detail` holds the provider's own words, which may quote the user.
    """

    def __init__(self, message: str, status: int | None = None, detail: str = "") -> None:
        super().__init__(message)
        self.status, self.detail = status, detail


class ModelTimedOut(ModelFailed, TimeoutError):
    """A model's whole answer did not come in time."""


class Model(Protocol):
    """Either method may raise, which the agent takes as no answer."""

    def read(self, messages: Messages, schema: Schema) -> Any:
        """An answer that fits the schema, as JSON text or a mapping."""

    def write(self, messages: Messages) -> Any:
        """The assistant's next message, as text."""


class OpenAIModel:
    """A model behind an OpenAI-compatible endpoint.

    `timeout` bounds a whole reading or draft, in seconds. `options`, such as `temperature` or a provider's own, go
    into the body of every request. `client` is an `openai.OpenAI` of your own, whose timeout is then the default.
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float | None = None,
        client: Any = None,
        **options: Any,
    ) -> None:
        with needing("openai"):
            import openai
        key = api_key or os.environ.get("OPENAI_API_KEY")
        if not (client or key or base_url or os.environ.get("OPENAI_BASE_URL")):
            raise InvalidSetting("set OPENAI_API_KEY, or give the base URL of an endpoint that needs no key")
        self.client: Any = client or openai.OpenAI(base_url=base_url, api_key=key or "none", timeout=30, max_retries=1)
        usual: Any = self.client.timeout
        self.timeout: float = timeout or getattr(usual, "read", usual) or 30
        self.name, self.options = name, options
        self.format = FORMATS[0]
        """The strictest format that the endpoint is not known to refuse."""
        self.usage: Counter[str] = Counter()
        """The `prompt_tokens` and `completion_tokens` so far, as the endpoint counts them."""

    def read(self, messages: Messages, schema: Schema) -> str:
        deadline = time.monotonic() + self.timeout
        asking = {"json_schema": Reading(messages, schema).response_format, "json_object": {"type": "json_object"}}
        for name in FORMATS[FORMATS.index(self.format) :]:
            try:
                answer = self._ask(messages, deadline, {"response_format": asking[name]} if name in asking else {})
            except ModelFailed as error:
                if name == FORMATS[-1] or error.status not in _REJECTIONS:
                    raise
            else:
                # Only an answer shows that the format was at fault, and not the message.
                self.format = name
                break
        return answer

    def write(self, messages: Messages) -> str:
        return without_thoughts(self._ask(messages, time.monotonic() + self.timeout, {}))

    def _ask(self, messages: Messages, deadline: float, request: dict[str, Any]) -> str:
        """Make one request, in a thread, since the client's timeout starts again at every byte and every retry."""
        body: Future[bytes] = Future()

        def fetch() -> None:
            try:
                body.set_result(self._fetch(messages, deadline, request))
            except Exception as error:
                body.set_exception(error)

        threading.Thread(target=fetch, name="turnchart-model", daemon=True).start()
        try:
            received = body.result(deadline - time.monotonic())
        except Exception as error:
            raise self._failure(error, late=time.monotonic() >= deadline) from None
        return self._text_in(received)

    def _fetch(self, messages: Messages, deadline: float, request: dict[str, Any]) -> bytes:
        options = dict(self.options)
        for_client = {name: options.pop(name) for name in _CLIENT_OPTIONS if name in options}
        extra = (options.pop("extra_body", None) or {}) | options
        create, received = self.client.chat.completions.with_streaming_response.create, bytearray()
        with create(
            model=self.name, messages=messages, extra_body=extra, timeout=self.timeout, **for_client, **request
        ) as response:
            for chunk in response.iter_bytes():
                if time.monotonic() > deadline:
                    raise TimeoutError
                received += chunk
        return bytes(received)

    def _failure(self, error: Exception, *, late: bool) -> ModelFailed:
        where = f"{self.name} at {self.client.base_url.host}"
        if late:
            return ModelTimedOut(f"{where} did not answer within {self.timeout:g} seconds")
        if status := getattr(error, "status_code", None):
            return ModelFailed(f"{where} answered {status} {responses.get(status, '')}".strip(), status, str(error))
        return ModelFailed(f"the request to {where} failed ({type(error).__name__})", detail=str(error))

    def _text_in(self, received: bytes) -> str:
        try:
            answer = json.loads(received)
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            text, ending = choice["message"].get("content"), (choice.get("finish_reason") or "").lower()
            if isinstance(text, list):
                text = "".join(part["text"] for part in text if part["type"] == "text")
            self.usage.update({name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")})
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            problem = f"{self.client.base_url.host} did not answer as a chat API does"
            raise ModelFailed(problem, detail=received.decode(errors="replace")) from None
        if ending not in _ENDINGS or choice.get("error") or answer.get("error"):
            raise ModelFailed(f"{self.name} was cut short", detail=f"finish_reason: {ending}")
        if choice["message"].get("refusal") or not isinstance(text, str):
            raise ModelFailed(f"{self.name} gave no answer")
        return text
