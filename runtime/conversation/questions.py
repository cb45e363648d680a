"""The closed questions of a reading. They are made from the charts as they stand, and a pack can change them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from turnchart.machines.core.consent import gives_consent
from turnchart.machines.core.instance import Instance
from turnchart.runtime.conversation.offer import applies, open_keys, takes_new_keys, under_way
from turnchart.runtime.conversation.prompt import quoted
from turnchart.runtime.conversation.schema import Schema, closed_object, strict
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.conversation.view import TurnView

REQUEST, ASIDE = "request", "aside"
NONE, UNCLEAR = "none", "unclear"
YES, NO = "true", "false"
PICKED = "did"
"""Where an answer is an object, the field that names its choice."""


@attrs.frozen
class Choice:
    name: str
    meaning: str = ""
    tool: str | None = None
    """What is called if it is picked."""
    fields: Mapping[str, Schema] = {}
    """The arguments that the model gives, in strict form."""
    given: Mapping[str, Any] = {}
    """The arguments that are known already."""
    needs: Mapping[str, str] = {}
    """Other questions, each with the answer that bears this one out. Without them it counts as unclear."""
    commits: bool = False
    """Whether it binds the user to something, so that any doubt in the whole answer sets it aside."""


@attrs.frozen
class ClosedQuestion:
    """One whose choices call no tool is asked only if a choice of another `needs` it."""

    name: str
    text: str
    choices: Sequence[Choice]
    instance: Instance | None = None
    """The one whose conversation it is about."""
    urgent: bool = False
    """Its answer is applied first, and even if the rest is malformed. Nothing that `commits` is applied after it."""
    unsure: bool = True
    """Whether `unclear` is among its answers."""
    presumed: str | None = None
    """The answer that the message's own words give, if the model gives none or was not shown them all."""
    extras: Mapping[str, Schema] = {}
    """For a question that takes true or false, the arguments of its tool. Each stands beside it in the answer."""

    def to_dict(self) -> dict[str, Any]:
        """Return all that an answer is judged by. It holds none of the prompt, and so none of the user's words."""
        prompt = ("text", "meaning", "fields", "instance")
        return attrs.asdict(self, filter=lambda field, value: field.name not in prompt and value != field.default)

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> "ClosedQuestion":
        return cls(**{**plain, "text": "", "choices": [Choice(**each) for each in plain["choices"]]})

    @property
    def answers(self) -> dict[str, Choice]:
        return {each.name: each for each in [*self.choices, *([Choice(UNCLEAR)] if self.unsure else [])]}

    @property
    def is_boolean(self) -> bool:
        return self.answers.keys() == {YES, NO}

    @property
    def schema(self) -> Schema:
        """A plain choice, unless some answer has arguments: a model that must first pick a type picks by that."""
        if self.is_boolean:
            return {"type": "boolean"}
        bare = {"type": "string", "enum": [name for name, each in self.answers.items() if not each.fields]}
        shapes = [{PICKED: bare | {"enum": [each.name]}, **each.fields} for each in self.choices if each.fields]
        if not shapes:
            return bare
        return {"anyOf": [closed_object(each) for each in [*shapes, {PICKED: bare}] if each[PICKED]["enum"]]}


def yes_or_no(name: str, text: str, tool: str | None = None, *, urgent: bool = False) -> ClosedQuestion:
    """Make a question that takes a boolean, which a small model gives far more reliably than a label."""
    return ClosedQuestion(name, text, [Choice(YES, tool=tool), Choice(NO)], urgent=urgent, unsure=False)


_PLAINLY = yes_or_no(
    "answers_plainly", "true only if the message answers the assistant's question, with no doubt or sarcasm"
)
_OUTRIGHT = yes_or_no("said_so_outright", "true only if the message makes that request in so many words")


def questions_of(view: TurnView) -> list[ClosedQuestion]:
    """Make one for each conversation under way, one for requests, one for the model's judgement, and the packs' own."""
    instances = [*(view.subject.peer(machine, key) for machine, key in view.focus.items() if key), *under_way(view)]
    # An event that several charts share is its pack's to ask about.
    tools = [each for each in tools_of(view.subject.registry).values() if not each.shared]
    requests, asides = (
        [each for tool in tools if tool.info.source == source for each in _unasked(view, tool, instances)]
        for source in ("user", "host")
    )
    nothing = Choice(NONE, "The usual answer, as for news, a question, thanks or a feeling.")
    asked = [
        _PLAINLY,
        *(_about(view, each, tools, instances) for each in instances),
        ClosedQuestion(REQUEST, "What else did the user do?", [nothing, *requests]),
        _OUTRIGHT,
        ClosedQuestion(ASIDE, "What else applies?", [Choice(NONE, "The usual answer."), *asides], unsure=False),
    ]
    for part in view.parts:
        asked = part.questions(view, asked)
    asked = [_with_check(each) if each.name == REQUEST else each for each in asked]
    needed = {name for each in asked for choice in each.choices for name in choice.needs}
    return [each for each in asked if each.name in needed or any(choice.tool for choice in each.choices)]


def _about(view: TurnView, instance: Instance, tools: Sequence[Tool], others: Sequence[Instance]) -> ClosedQuestion:
    """Ask what the user did in one conversation."""
    usable = (each for each in tools if each.machine == instance.machine and applies(view, each, instance))
    choices = [_choice(view, each, each.info.name, [instance.key]) for each in usable]
    # A key may be a file's name, or anything else that a provider refuses as a property's.
    keys = [each.key for each in others if each.machine == instance.machine]
    number = f"_{keys.index(instance.key) + 1}" if len(keys) > 1 else ""
    name = instance.machine + number + "_" * (instance.machine in (REQUEST, ASIDE))
    which = f" about {quoted(instance.key)}" if number else ""
    return ClosedQuestion(name, f"What did the user do{which}?", [*choices, Choice(NONE)], instance)


def _unasked(view: TurnView, tool: Tool, asked: Sequence[Instance]) -> Iterator[Choice]:
    """Offer a tool for the instances that have no question of their own. It cannot be an answer: nothing was asked."""
    # A pack that picks the turn's instance also words its own questions about the others.
    if tool.machine in view.focus or (tool.info.source == "user" and tool.info.answers):
        return
    taken = {each.key for each in asked if each.machine == tool.machine}
    if takes_new_keys(view, tool):
        yield _choice(view, tool, tool.name, [])
    elif keys := [key for key in open_keys(view, tool) if key not in taken]:
        yield _choice(view, tool, tool.name, keys)


def _choice(view: TurnView, tool: Tool, name: str, keys: Sequence[str]) -> Choice:
    """Make a tool into a choice. A field that is empty by default cannot be null, since providers allow few unions."""
    only = keys[0] if len(keys) == 1 else None
    described = tool.describe(view.subject.policy, keys, only)
    described["parameters"]["required"] += [each.name for each in attrs.fields(tool.kind) if _is_empty(each.default)]
    fields = strict(described["parameters"])["properties"]
    given = {tool.key_field: only} if tool.key_field and only else {}
    commits = tool.info.source == "user" and tool.info.answers is not None
    # A yes needs no second opinion from the model, since `authorise` checks it against the user's words.
    needs = {_PLAINLY.name: YES} if commits and not gives_consent(tool.outline, tool.kind) else {}
    return Choice(name, described["description"], tool.name, fields, given, needs, commits)


def _is_empty(default: Any) -> bool:
    return default is False or default == "" or getattr(default, "factory", None) in (list, dict)


def _with_check(requests: ClosedQuestion) -> ClosedQuestion:
    """Have a second question bear each request out. Shown a list of them, a small model finds one in any message."""
    checked = (attrs.evolve(e, needs=e.needs or {_OUTRIGHT.name: YES}) if e.tool else e for e in requests.choices)
    return attrs.evolve(requests, choices=list(checked))
