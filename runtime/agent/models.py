"""What the agent needs of a model, and that on any OpenAI-compatible endpoint."""

import os
from collections import Counter
from typing import Any, Protocol

from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import InvalidSetting, TurnchartError
from turnchart.runtime.conversation.reading import Reading
from turnchart.runtime.conversation.schema import Schema

Messages = list[dict[str, str]]


class ModelFailed(TurnchartError):
    """A model gave no usable answer."""


class Model(Protocol):
    """Either method may raise, which the agent takes as no answer."""

    def read(self, messages: Messages, schema: Schema) -> Any:
        """An answer that fits the schema, as JSON text or a mapping."""

    def write(self, messages: Messages) -> Any:
        """The assistant's next message, as text."""


class OpenAIModel:
    """`options`, such as `temperature`, go into every request. `client` is an `openai.OpenAI` of your own."""

    def __init__(
        self,
        name: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 30,
        client: Any = None,
        **options: Any,
    ) -> None:
        try:
            import openai
        except ImportError:
            raise InvalidSetting('this needs the `openai` package: pip install "turnchart[openai]"') from None
        key = api_key or os.environ.get("OPENAI_API_KEY")
        if not (client or key or base_url or os.environ.get("OPENAI_BASE_URL")):
            raise InvalidSetting("set OPENAI_API_KEY, or give the base URL of an endpoint that needs no key")
        self.client = client or openai.OpenAI(base_url=base_url, api_key=key or "none", timeout=timeout, max_retries=1)
        self.name, self.options = name, options
        self.usage: Counter[str] = Counter()
        """The `prompt_tokens` and `completion_tokens` so far, as the endpoint counts them."""
        self._errors = openai.OpenAIError

    def read(self, messages: Messages, schema: Schema) -> str:
        return self._ask(messages, response_format=Reading(messages, schema).response_format)

    def write(self, messages: Messages) -> str:
        return self._ask(messages)

    def _ask(self, messages: Any, **request: Any) -> str:
        try:
            answer = self.client.chat.completions.create(model=self.name, messages=messages, **self.options, **request)
            choice, usage = answer.choices[0], answer.usage
            text, refusal, ending = choice.message.content, choice.message.refusal, choice.finish_reason
        except self._errors as error:
            raise ModelFailed(f"{self.name} at {self.client.base_url.host}: {one_line(str(error))}") from None
        except (AttributeError, IndexError, TypeError, ValueError):
            raise ModelFailed(f"{self.client.base_url.host} did not answer as a chat API does") from None
        if usage:
            self.usage.update(prompt_tokens=usage.prompt_tokens or 0, completion_tokens=usage.completion_tokens or 0)
        if refusal or not isinstance(text, str) or ending in ("length", "content_filter"):
            raise ModelFailed(f"{self.name} {'was cut short' if ending == 'length' else 'gave no answer'}")
        return text
