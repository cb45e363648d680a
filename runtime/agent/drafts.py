"""What a model may put into its own words, and what is kept of its draft."""

import re
from collections.abc import Sequence

from turnchart.machines.core.effects import Say
from turnchart.machines.core.outline import Outline
from turnchart.runtime.conversation.hedges import figures

LONGEST = 2000

_QUESTION = re.compile("[?？؟]")
_SENTENCE = re.compile(r".+?(?:[.!?؟]+[\"”')]*(?:\s+|$)|[。！？]+\s*|\n+|$)", re.DOTALL)
_MARKUP = re.compile(r"^\s*[\[{]|```|<[|/a-zA-Z][^>]*>|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffd]")


def takes_consent(outline: Outline) -> bool:
    """Such a chart always has the last word: a yes to a model's own question would be taken as a yes to its terms."""
    return bool(outline.questions)


def may_be_worded(say: Say, *, consent: bool) -> bool:
    if not say.text:
        return True
    names_facts = "\n" in say.text or figures(say.text)
    return bool(say.brief) and not (consent or say.verbatim or say.receipt or say.options or names_facts)


def with_options(text: str, say: Say) -> str:
    return "\n".join([text, *say.options])


def asks(text: str) -> bool:
    return bool(_QUESTION.search(text))


def usable(draft: object, worded: Sequence[Say], following: Sequence[Say], *, may_ask: bool) -> str | None:
    """The draft, less whatever would compete with a chart's own messages. None if it will not do."""
    if not isinstance(draft, str) or len(draft) > LONGEST or _MARKUP.search(draft):
        return None
    text = draft.strip()
    if text[:1] + text[-1:] in ('""', "“”") and not re.search('["“”]', text[1:-1]):
        text = text[1:-1]
    if any(say.receipt for say in worded):
        return text if asks(text) else None
    if not may_ask:
        stated = {figure for say in following for figure in figures(say.text)}
        text = "".join(each for each in _SENTENCE.findall(text) if not asks(each) and not stated & figures(each))
    elif worded and worded[-1].text and asks(worded[-1].text) != asks(text):
        # The chart waits for an answer, or has ended the talk.
        return None
    return text.strip() or None
