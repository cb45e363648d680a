"""What a client sends. These classes check it, and describe it in the OpenAPI document."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import Path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from turnchart.machines.core.codec import MAX_NAME
from turnchart.machines.core.times import read_moment, show_duration
from turnchart.machines.errors import InvalidEvent

_LEEWAY = timedelta(minutes=5)
"""How far ahead a client's clock may be. A later `at` would fire deadlines early, which cannot be undone."""

SubjectName = Annotated[str, Path(description="The end user. Percent-encoded UTF-8.", min_length=1)]
TurnId = Annotated[str, Path(description="The `id` that the turn began with. Percent-encoded UTF-8.", min_length=1)]
MachineName = Annotated[str, Path(description="A chart's name.", min_length=1)]
DeliveryId = Annotated[str, Path(description="The `id` of a leased delivery.", min_length=1)]

Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME)]
Names = Annotated[list[Name], Field(fail_fast=True)]
Channel = Literal["message", "file", "task", "handoff"]
Shape = Literal["plain", "openai", "anthropic", "none"]


def _read_at(text: object, info: ValidationInfo) -> datetime | None:
    """Read a time, and refuse one that is ahead of the clock of the `Service` in the context."""
    service: Any = info.context
    moment = None if text is None else read_moment(text, None)
    if moment and service.test_clock is None and moment > service.runtime.now() + _LEEWAY:
        raise InvalidEvent(
            f"at: {moment.isoformat()} is more than {show_duration(_LEEWAY)} in the future. "
            "Leave it out, or start the service with --testing."
        )
    return moment


class Limit(BaseModel):
    limit: Annotated[int, Field(ge=1, le=1000)] = 15


class Erasure(BaseModel):
    delete_workspace: bool = False


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class Step(_Body):
    at: Annotated[datetime | None, BeforeValidator(_read_at)] = None
    """When it happened, with an offset. By default, now."""


class TurnStep(Step):
    burst: bool = False
    """Take the message together with those just before it that have had no reply. Give it in every step, or none."""


class NewMessage(Step):
    id: Name
    """The channel's id for the message. Sent again it counts once, and with other text it is an edit."""
    text: str
    """What the user wrote. It is empty for a photo or a sticker."""


class Said(Step):
    text: str
    id: Name | None = None
    """Sent again with the same id, it is stored once."""


class NewTurn(TurnStep):
    id: Name
    """The channel's id for the message. Sent again it counts once, and with other text it is an edit."""
    text: str | None = None
    """What the user wrote. Without it, a model's yes cannot count as consent."""
    tools: Shape = "plain"
    """The shape of `tools` in the answer."""
    reading: Literal["short", "full", "none"] = "short"
    """A model with tools needs `none`. `short` and `full` give the same reading."""


class ToolCall(TurnStep):
    tool: Name
    arguments: dict[str, Any] | str | None = None
    """An object, or the model's JSON text."""
    nth: Annotated[int, Field(ge=1, le=1000)] = 1
    """2 for this tool's second use in the turn, and so on. A repeat gets the first answer."""
    tools: Shape = "plain"


class Report(TurnStep):
    answer: dict[str, Any] | str | None
    """An object, or the model's JSON text. Null if the model gave none, or was not asked."""
    text: str | None = None
    """The user's message, if the turn began without it."""
    rejected: bool = False
    """The provider refused the request, so the message is left out of later prompts."""


class Finish(TurnStep):
    bring_up: bool = True
    """False after a message that no model has understood: the user may be in no state for a new topic."""


class Receipt(TurnStep):
    ids: Names | None = None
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


class Address(_Body):
    address: Annotated[str, Field(max_length=2000, pattern=r"^[^\x00]+$")]
    """Whatever your host needs to reach the subject."""


class Lease(Step):
    limit: Annotated[int, Field(ge=1, le=1000)] = 100
    subject: Name | None = None
    channels: Annotated[list[Channel], Field(min_length=1, fail_fast=True)] | None = None
    """By default, all."""


class Attempt(Step):
    attempt: Annotated[int, Field(ge=1, le=2**31 - 1)]
    """The delivery's, as leased. A call about an earlier attempt changes nothing."""


class Recheck(Attempt):
    draft: str = ""
    """What your model wrote from the `brief`, for a message that has no text."""


class Failure(Attempt):
    error: str
    final: bool = False
    """Trying again cannot help, so it is a dead letter at once."""


class Tick(Step):
    skip: Names = []
    """Subjects whose timers are to wait, since the service has yet to hear of all their messages."""


class ClockSetting(_Body):
    at: Annotated[str, Field(json_schema_extra={"format": "date-time"})]
