"""The built-in reader, which tells from a message's words alone which event it is.

It *settles* a message that can mean only one thing: an option, a plain yes or no to a chart's question, or one of an
event's `examples`. No model is asked about such a message. With no model at all it also *guesses*: an example may then
have a `{field}` in it, and a form takes the whole message as the value that it asked for.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from turnchart.machines.core.consent import gives_consent
from turnchart.machines.core.instance import Instance
from turnchart.machines.core.plain_words import chosen, day_named, fold, holds_undo, is_no, is_yes
from turnchart.machines.core.wording import one_line
from turnchart.runtime.conversation.offer import is_offered, open_keys
from turnchart.runtime.conversation.tools import Tool, tools_of
from turnchart.runtime.conversation.view import TurnView
from turnchart.store.records import Line

Call = tuple[Tool, Mapping[str, Any]]

_CONSTANT = re.compile(r" ?\{(\w+)=([^{}]*)\}")
_FIELD = re.compile(r"\{(\w*)\}")
_LONGEST_GUESS = 500


def read_plainly(view: TurnView, *, guess: bool = False) -> Call | None:
    """Return the tool that the message calls, with its arguments, or None if the words do not tell."""
    call = call_in(view, view.text or "", guess=guess)
    # The first pack has the last word, since the others depend on it.
    for part in reversed(view.parts):
        call = part.read_plainly(view, call, guess)
    return call


def call_in(view: TurnView, text: str, *, guess: bool) -> Call | None:
    """Return the call that these words would be, going by the charts alone."""
    question, tools = open_question(view, guess=guess), list(tools_of(view.subject.registry).values())
    asker = question and view.subject.peer(question.machine, question.key)
    options = question.details.get("options", []) if question else []
    own = [each for each in tools if asker and each.outline is asker.outline and is_offered(view, each, asker)]
    # "OK" after "Do you want to talk about it?" is a yes, and no correction of the mood.
    own.sort(key=lambda each: not (asker and _moves(each, asker)))
    # What might answer a question means nothing to a chart that did not ask it.
    busy = {each.machine for each in view.subject.talking()} | view.focus.keys()
    others = [] if is_yes(text) or is_no(text) else [each for each in tools if each.machine not in busy]

    def readings() -> Iterator[Call]:
        yield from _by_example(view, [*own, *others], text, lambda phrase: "{" not in phrase)
        # A request to undo may sound like a no to the open question, but be about something else.
        if question and (guess or not holds_undo(text)):
            yield from _as_answer(view, own, text, question.intent, options)
        if guess:
            yield from _by_example(view, [*own, *others], text, lambda phrase: _FIELD.sub("", phrase) != "")
        if asker and asker.asking and (guess or chosen(text, options)):
            form, field = asker.asking
            yield from ((each, form.payload(field, text.strip())) for each in own if each.kind is form.event)
        if guess and not options:
            yield from _by_example(view, own, text, _FIELD.fullmatch)

    for tool, arguments in readings() if text.strip() else ():
        if tool in own or open_keys(view, tool):
            key = {tool.key_field: asker.key} if asker and tool in own and tool.key_field else {}
            # What only a model could add, such as how a mood reads in context, is left for the chart to work out.
            return tool, {**dict.fromkeys(tool.parameters["required"]), **arguments, **key}
    return None


def open_question(view: TurnView, *, guess: bool) -> Line | None:
    """Return the chart's message that the user is answering. It is the last thing said, unless we may `guess`."""
    talking = {(each.machine, each.key) for each in view.subject.talking()}
    last = view.last_said
    waiting = [each for each in view.seen if each.asks and (each.machine, each.key) in talking]
    if waiting and (guess or (last and (last.machine, last.key) == (waiting[-1].machine, waiting[-1].key))):
        return waiting[-1]
    return last if last and last.asks and last.machine in view.subject.registry else None


def _moves(tool: Tool, instance: Instance) -> bool:
    edges = (each for each in tool.outline.edges if tool.info.name in each.events)
    return any(each.targets and each.source in instance.states for each in edges)


def _as_answer(view: TurnView, tools: Sequence[Tool], text: str, intent: str, options: list[str]) -> Iterator[Call]:
    """Yield what the message may mean as an option, a plain yes or no, or what an event's `from_words` knows."""
    picked = chosen(text, options)
    stance = _stance(picked or text, of_option=bool(picked))
    answers = [each for each in tools if each.info.answers == intent] or [each for each in tools if each.info.answers]
    for tool in tools:
        own_reading = getattr(tool.kind, "from_words", None)
        if own_reading and (arguments := own_reading(text, options, view.subject.policy)) is not None:
            yield tool, arguments
        elif stance and stance in chain(*tool.info.examples.values()):
            yield tool, {}
    if stance and (consenting := [each for each in answers if gives_consent(each.outline, each.kind)]):
        # A no goes to the event whose name is one, such as `refuse` or `cancel`.
        meant = consenting if stance == "yes" else [each for each in tools if is_no(each.info.name)]
        yield from ((each, {}) for each in meant)
    # A plain yes picks the option that begins with one, and options stand for the answers in their declared order.
    alike = [picked] if picked else [each for each in options if stance and _stance(each, of_option=True) == stance]
    if len(alike) == 1 and len(options) == len(answers):
        yield answers[options.index(alike[0])], {}


def _stance(text: str, *, of_option: bool) -> str | None:
    """Return "yes", "no" or None. An option goes by its first clause."""
    words = fold(text).partition("\n")[0] if of_option else text
    return "yes" if is_yes(words) else "no" if is_no(words) else None


def _by_example(view: TurnView, tools: Sequence[Tool], text: str, wanted: Callable[[str], Any]) -> Iterator[Call]:
    """Yield a call for each of the `wanted` examples that the message fits."""
    for tool in tools:
        for example in chain(*tool.info.examples.values()):
            phrase = _CONSTANT.sub("", example) if "=" in example else example
            if wanted(phrase) and (found := _fields_in(text, phrase)) is not None:
                given = found | dict(_CONSTANT.findall(example))
                yield tool, {name: _typed(view, tool, name, value) for name, value in given.items() if name}


def _fields_in(text: str, phrase: str) -> dict[str, str] | None:
    """Return the text of each `{field}` of a phrase, or None if the message is not that phrase."""
    if not (names := _FIELD.findall(phrase)):
        return {} if chosen(text.rstrip("?？"), [phrase]) else None
    literals = (re.escape(each).replace("'", "['’]?").replace(r"\ ", ",? ") for each in _FIELD.split(phrase)[::2])
    match = re.fullmatch("(.+?)".join(literals) + "[.!。！]*", one_line(text, _LONGEST_GUESS), re.IGNORECASE)
    return match and dict(zip(names, match.groups(), strict=True))


def _typed(view: TurnView, tool: Tool, name: str, text: str) -> Any:
    schema = tool.parameters["properties"].get(name, {})
    if schema.get("format") == "date":
        return str(day_named(text, view.subject.now.astimezone(view.subject.zone).date()) or text)
    with suppress(ValueError, RecursionError):
        return text if schema.get("type") == "string" else json.loads(text)
    return text
