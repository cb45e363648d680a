# mypy: disable-error-code="misc, valid-type"
"""The shapes of the service's answers, for the OpenAPI document. The JSON itself is the command line's."""

from datetime import datetime
from typing import Any, Literal

import attrs
from pydantic import BaseModel, ConfigDict, Field, create_model

from turnchart.machines.core import effects
from turnchart.runtime import operations
from turnchart.runtime.conversation import reading, record
from turnchart.runtime.conversation.delivery import outbox
from turnchart.runtime.engine import result
from turnchart.runtime.operations import why
from turnchart.store.records import Entry

_UNSHOWN = ("subject", "seq", "settings", "due", "flags", "path", "turn")


class _Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


def _describe(kind: type, name: str, *left_out: str, **changed: Any) -> Any:
    """Describe one of the runtime's own records, with the types of some fields `changed` or added."""
    fields: dict[str, Any] = {each.name: each.type for each in attrs.fields(kind) if each.name not in left_out}
    return create_model(name, **fields | changed)


class Effect(_Answer, extra="allow"):
    """Its other fields depend on its `type`."""

    type: str


Result = _describe(result.Result, "Result", effects=list[Effect])
Message = _describe(record.StoredMessage, "Message", role=Literal["user", "assistant"])
Handoff = _describe(effects.Handoff, "Handoff", themes=(list[str], []))
Reading = _describe(reading.Reading, "Reading", "schema", shape=(dict[str, Any], Field(alias="schema")))
LoggedEvent = _describe(Entry, "LoggedEvent", *_UNSHOWN, at=datetime, key=str | None, source=str, effects=list[Effect])
Need = _describe(operations.Need, "Need")
Chance = _describe(why.Chance, "Chance")
Explanation = _describe(why.Explanation, "Explanation", past=list[Chance], ahead=list[Chance])
Delivery = _describe(outbox.Delivery, "Delivery", "payload", version=int, text=str, effect=Effect, address=str | None)


class Started(_Answer, extra="allow"):
    """A pack may add the key of the instance that the turn attends to, under its chart's name."""

    id: str
    subject: str
    duplicate: bool
    prompt: str
    """The section to add to the model's system prompt."""
    tools: list[dict[str, Any]]
    reading: Reading | None
    """In place of those two, if `text` was given: one request that asks a model what the user did."""
    address: str | None = None
    """With `burst`: the subject's address, if one has been set."""
    warning: str | None = None
    """What to pass, if the turn has no text."""


class Outcome(Result):
    error: str | None = None
    """What was left unread, and why."""


class Reported(_Answer):
    id: str
    results: list[Outcome]
    understood: bool
    """If this is false, it is unknown even how the user is, so finish with `bring_up` false."""


class Called(Result):
    error: str | None = None
    """What the model should correct. The call reached no chart."""
    for_model: dict[str, Any]
    """The tool's result, as the model should see it."""
    tools: list[dict[str, Any]]
    """Those that apply now."""


class Words(_Answer):
    intent: str
    text: str = ""
    brief: str = ""
    """How a model should word it."""
    verbatim: bool = False
    """Send it unchanged, as a message of its own."""
    options: list[str] = []


class Bubble(Words, extra="allow"):
    id: str


class Finished(_Answer):
    id: str
    say: list[Words]
    """All that the reply must say, for a model."""
    added: int
    """How many of the last `say` items no call has shown."""
    handoff: Handoff | None = None
    effects: list[Effect]
    outgoing: list[Bubble]
    """What is not yet confirmed as delivered, in order. One with no `text` is for the model to word."""
    ahead: list[str]
    """The ids of the bubbles that go out before your model's reply."""
    brief: str
    """How a model with no tools should write its reply."""
    overtaken: bool
    """The user has written again, so a draft of your own is out of date."""


class Ready(_Answer):
    id: str
    text: str
    options: list[str]
    """Show these as buttons, or as lines under the text."""


class Answered(_Answer):
    id: str
    duplicate: bool
    overtaken: bool
    """The user has written again, and the reply to that message answers this one too."""
    outgoing: list[Ready]
    """The bubbles that are not yet confirmed. Send them in order, and confirm each with `delivered`."""
    handoff: Handoff | None


class Confirmed(_Answer):
    id: str
    results: list[Result]
    """Of the receipts that charts had asked for."""


class Instance(_Answer):
    machine: str
    key: str | None
    state: str
    states: list[str] = []
    data: dict[str, Any] = {}
    error: str | None = None
    """Why it cannot be read."""


class Timer(_Answer):
    due: datetime
    machine: str
    key: str | None
    timer: str


class Subject(_Answer):
    subject: str
    profile: dict[str, Any]
    instances: list[Instance]
    timers: list[Timer]
    events: list[LoggedEvent]


class Record(_Answer, extra="allow"):
    """Its other fields depend on its kind."""

    record: str


class Forgotten(_Answer):
    erased: dict[str, int]
    """The number of events, for each subject that was stored."""
    unknown: list[str]
    workspaces: list[str]
    """Folders that were left as they are."""


class Rechecked(_Answer):
    send: bool
    """If not, leave it: it needs neither `ack` nor `fail`."""
    text: str
    """Its own text, or else the checked `draft`. It is empty if that will not do."""


class Health(_Answer):
    status: Literal["ok"]
    version: str
    now: datetime
    testing: bool
    machines: list[str]
