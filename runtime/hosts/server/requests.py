"""What a client sends. These classes check it, and describe it in the OpenAPI document."""

from typing import Annotated, Any, Literal
from urllib.parse import unquote

from fastapi import Path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from turnchart.machines.core.codec import MAX_NAME, check_name


def _in_path(what: str, about: str) -> tuple[Any, Any]:
    def decoded(text: str) -> str:
        return check_name(what, unquote(text.encode("latin-1"), errors="surrogateescape"))

    return Path(description=f"{about} Percent-encoded UTF-8.", min_length=1), AfterValidator(decoded)


SubjectName = Annotated[str, *_in_path("subject", "The end user.")]
TurnId = Annotated[str, *_in_path("turn", "The `id` that the turn began with.")]
MachineName = Annotated[str, *_in_path("machine", "A chart's name.")]
DeliveryId = Annotated[str, *_in_path("delivery", "The `id` of a leased delivery.")]

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Shape = Literal["plain", "openai", "anthropic", "none"]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class Step(_Body):
    at: Time | None = None
    """When it happened, with an offset. By default, now."""


class NewMessage(Step):
    id: Name
    """The channel's id for the message. Sent again it counts once, and with other text it is an edit."""
    text: str
    """What the user wrote. It is empty for a photo or a sticker."""


class Said(Step):
    text: str
    id: Name | None = None
    """Sent again with the same id, it is stored once."""


class Drafts(Step):
    drafts: Annotated[list[str | None], Field(max_length=100)] = []
    """What your model wrote for each `write` so far, in order. Give null where it failed."""
    persona: str = ""
    fallback: str | None = None
    """What to say when there are no other words."""
    max_length: Annotated[int, Field(ge=100)] = 2000
    """The most characters that the channel takes in a message."""


class NewTurn(Step):
    id: Name
    """The channel's id for the message. Sent again it counts once, and with other text it is an edit."""
    text: str | None = None
    """What the user wrote."""
    tools: Shape = "plain"
    """The shape of `tools` in the answer."""
    reading: Literal["short", "full", "none"] = "short"
    """A model with tools needs `none`. `short` and `full` give the same reading."""


class ToolCall(Step):
    tool: Name
    arguments: dict[str, Any] | str | None = None
    """An object, or the model's JSON text."""
    nth: Annotated[int, Field(ge=1, le=1000)] = 1
    """2 for this tool's second use in the turn, and so on. A repeat gets the first answer."""
    tools: Shape = "plain"


class Report(Step):
    answer: dict[str, Any] | str | None
    """An object, or the model's JSON text. Null if the model gave none, or was not asked."""
    text: str | None = None
    """The user's message, if the turn began without it."""


class Finish(Step):
    bring_up: bool = True
    """False after a message that no model has understood: the user may be in no state for a new topic."""


class Receipt(Step):
    ids: list[Name] | None = None
    """Of items in `outgoing`. By default, all."""


class NewEvent(Step):
    event: Name
    data: dict[str, Any] | None = None
    id: Name | None = None
    """Sent again with the same id, it counts once. Without one, a retry is another event."""
    key: Name | None = None
    """Which instance, for a chart that has many."""


class Configuration(Step):
    timezone: Name | None = None
    """An IANA name."""
    locale: Name | None = None
    """A BCP 47 tag."""


class Lease(Step):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    subject: Name | None = None
    channels: Annotated[list[Literal["message", "file", "task", "handoff"]], Field(min_length=1)] | None = None
    """By default, all."""


class Attempt(Step):
    attempt: Annotated[int, Field(ge=1, le=2**31 - 1)]
    """The delivery's, as leased. A call about an earlier attempt changes nothing."""


class Failure(Attempt):
    error: str
    final: bool = False
    """Trying again cannot help, so it is a dead letter at once."""


class Tick(Step):
    skip: list[Name] = []
    """Subjects whose timers are to wait, since the service has yet to hear of all their messages."""


class ClockSetting(_Body):
    at: Time
