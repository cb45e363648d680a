"""What the service answers, for the OpenAPI document. The JSON itself is the command line's."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from turnchart.store.records import Status


class _Answer(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Error(_Answer):
    error: str


class Effect(_Answer):
    """Its other fields depend on its `type`."""

    model_config = ConfigDict(extra="allow")
    type: str


class Result(_Answer):
    accepted: bool
    state: str
    effects: list[Effect]
    rule: str | None
    reason: str | None
    """Why it was refused."""
    sentence: str | None
    """What `rule` says."""
    subject: str
    machine: str
    key: str | None
    event: str
    at: datetime
    seq: int
    duplicate: bool


class Reading(_Answer):
    messages: list[dict[str, str]]
    answer_schema: dict[str, Any] = Field(alias="schema")
    settled: bool
    """If true, the words alone settle the message: ask no model, and report null."""


class Started(_Answer):
    """A pack may add the key of the instance that the turn attends to, under its chart's name."""

    model_config = ConfigDict(extra="allow")
    id: str
    subject: str
    duplicate: bool
    prompt: str
    """The section to add to the model's system prompt."""
    tools: list[dict[str, Any]]
    reading: Reading | None
    """In place of those two, if `text` was given: one request that asks a model what the user did."""


class Outcome(Result):
    error: str | None = None
    """What was left unread, and why."""


class Reported(_Answer):
    id: str
    results: list[Outcome]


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


class Bubble(Words):
    model_config = ConfigDict(extra="allow")
    id: str


class Handoff(_Answer):
    to: str
    themes: list[str] = []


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


class Written(Answered):
    write: list[dict[str, str]] | None
    """Messages for your model. Add its draft to `drafts`, and call again. It is null once the reply is ready."""


class Message(_Answer):
    role: Literal["user", "assistant"]
    text: str | None
    """It is null once it has been erased."""
    at: datetime
    id: str
    status: str
    options: list[str]


class Nothing(_Answer):
    pass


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


class LoggedEvent(_Answer):
    at: datetime
    machine: str
    key: str | None
    event: str
    source: str
    data: dict[str, Any]
    id: str | None
    accepted: bool
    state: str
    rule: str | None
    reason: str | None
    effects: list[Effect]


class Subject(_Answer):
    subject: str
    profile: dict[str, Any]
    instances: list[Instance]
    timers: list[Timer]
    events: list[LoggedEvent]


class Chance(_Answer):
    at: datetime
    machine: str
    event: str
    outcome: str
    rule: str | None
    reason: str | None


class Explanation(_Answer):
    subject: str
    at: datetime
    holds: list[str]
    """What stands in the way now."""
    past: list[Chance]
    ahead: list[Chance]
    next_at: datetime | None


class Record(_Answer):
    """Its other fields depend on its kind."""

    model_config = ConfigDict(extra="allow")
    record: str


class Forgotten(_Answer):
    erased: dict[str, int]
    """The number of events, for each subject that was stored."""
    unknown: list[str]
    workspaces: list[str]
    """Folders that were left as they are."""


class Recheck(_Answer):
    send: bool
    """If not, leave it: it needs neither `ack` nor `fail`."""


class Delivery(_Answer):
    version: int
    id: str
    """The same on every attempt."""
    subject: str
    machine: str
    key: str | None
    channel: Literal["message", "file", "task", "handoff"]
    attempt: int
    text: str
    """What to send the user; empty for anything but a message."""
    queued_at: datetime
    effect: Effect
    status: Status
    note: str | None
    """The last error, or why it was dropped."""
    next_at: datetime
    """When its lease or its back-off ends."""


class Health(_Answer):
    status: Literal["ok"]
    version: str
    now: datetime
    testing: bool
    machines: list[str]
