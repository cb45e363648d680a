"""A check on a yes that needs no model: a small one hears the "yes" in "yes, but not this week", and nothing else."""

import re

_CONDITION = r"\b(?:but|(?:al)?though|however|except|unless|until|if|provided|as long as|maybe|perhaps)\b"
_CONDITION_ZH = "但|不过|不過|可是|只是|除非|如果|要是|只要|也许|也許|可能"
_SARCASM = r"\b(?:oh,? (?:sure|great)|yeah,? right|sure,? because)\b|🙄|呵呵"
_ONE_QUESTION = r"\A[^.!?。！？]*+[?？][\W_]*+\Z"
_HEDGE = re.compile("|".join([_CONDITION, _CONDITION_ZH, _SARCASM, _ONE_QUESTION]), re.IGNORECASE)
_FIGURE = re.compile(r"\d+(?:[,.:]\d+)*")


def is_hedged(text: str) -> bool:
    """Such a yes is worth asking for again. It knows English and Chinese."""
    return bool(_HEDGE.search(text))


def figures(text: str) -> set[str]:
    """Without their separators, so that 8,000 is 8000."""
    return {re.sub(r"\D", "", each) for each in _FIGURE.findall(text)}
