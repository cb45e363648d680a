"""What a model may put into its own words, and what is kept of its draft."""

import re
from collections.abc import Sequence

from turnchart.machines.core.effects import Say
from turnchart.machines.core.outline import Outline
from turnchart.machines.core.plain_words import FIGURE
from turnchart.store.records import has_question as asks

LONGEST = 20_000
"""A draft with more characters has run away."""

_SENTENCE = re.compile(r".+?(?:[.!?؟]+[\"”')]*(?:\s+|$)|[。！？]+\s*|\n+|$)", re.DOTALL)
_BREAKS = [re.compile(each) for each in (r"\n\n", r"\n", r"[.!?؟]\s|[。！？]", r"\s|[，、；]")]
_MARKUP = re.compile(r"^\s*[\[{]|```|<[|/a-zA-Z][^>]*>|[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffd]")


def figures(text: str) -> set[str]:
    """Return the numbers in a text without their separators, so that 8,000 is 8000."""
    return {re.sub(r"\D", "", each) for each in FIGURE.findall(text)}


def may_be_worded(say: Say, charts: Sequence[Outline]) -> bool:
    """Whether a model may put a `say` into its own words, in a reply that these charts have a part in.

    One that takes consent has the last word: a yes to a model's own question would be taken as a yes to its terms.
    """
    consent = any(each.questions for each in charts)
    names_facts = "\n" in say.text or figures(say.text)
    is_fixed = consent or say.verbatim or say.receipt or say.options or names_facts
    return not say.text or (bool(say.brief) and not is_fixed)


def split(text: str, options: Sequence[str], limit: int) -> list[str]:
    """Cut a text into messages that a channel takes, at the largest break that serves. Options go with the last."""
    room, pieces = max(limit - sum(len(each) + 1 for each in options), limit // 4), []
    while len(text) > room:
        ends = ([match.end() for match in each.finditer(text, room // 2, room)] for each in _BREAKS)
        cut = next(filter(None, ends), [room])[-1]
        pieces.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [*pieces, text]


def one_question(draft: str) -> str:
    """Leave out every question but the last."""
    sentences = _SENTENCE.findall(draft)
    earlier = [n for n, each in enumerate(sentences) if asks(each)][:-1]
    return "".join(each for n, each in enumerate(sentences) if n not in earlier).strip() if earlier else draft


def usable(draft: object, worded: Sequence[Say], following: Sequence[Say]) -> str | None:
    """Return the draft, less whatever would compete with a chart's own messages, or None if it will not do."""
    if not isinstance(draft, str) or len(draft) > LONGEST or _MARKUP.search(draft):
        return None
    text = draft.strip()
    if text[:1] + text[-1:] in ('""', "“”") and not re.search('["“”]', text[1:-1]):
        text = text[1:-1]
    if any(say.receipt for say in worded):
        return text if asks(text) else None
    if following:
        stated = {figure for say in following for figure in figures(say.text)}
        text = "".join(each for each in _SENTENCE.findall(text) if not asks(each) and not stated & figures(each))
    elif worded and worded[-1].text and asks(worded[-1].text) != asks(text):
        # The chart waits for an answer, or has ended the talk.
        return None
    return text.strip() or None
