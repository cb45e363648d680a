"""The flags that name a model, for `chat`, `eval` and `doctor`."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import click

from turnchart.runtime.agent.models import OpenAIModel
from turnchart.runtime.cli.options import with_flags

model_flags = partial(
    with_flags,
    flags=(
        click.option("--model", metavar="NAME", help="The model. Its key, if it needs one, is in OPENAI_API_KEY."),
        click.option("--base-url", metavar="URL", help="An OpenAI-compatible endpoint.  [default: OpenAI's]"),
        click.option("--timeout", type=click.FloatRange(0, min_open=True), default=30, help="Seconds for a request."),
        click.option("--option", "extras", multiple=True, metavar="NAME=VALUE", help="For each request. Repeatable."),
        click.option("--full-reading", is_flag=True, hidden=True, expose_value=False),
    ),
)


def model_named(model: str, base_url: str | None, timeout: float, extras: tuple[str, ...]) -> OpenAIModel:
    if base_url is not None and not base_url.startswith(("http://", "https://")):
        raise click.BadParameter("expected a URL such as http://127.0.0.1:8080/v1", param_hint="--base-url")
    return OpenAIModel(model, base_url=base_url, timeout=timeout, extra_body=dict(map(_pair, extras)))


def _pair(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise click.BadParameter(f"expected NAME=VALUE, such as temperature=0, not {text!r}", param_hint="--option")
    with suppress(ValueError, RecursionError):
        return name, json.loads(value)
    return name, value
