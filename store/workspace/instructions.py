"""Telling an instruction, such as `raise by 100`, from a value, and working out the value that it asks for."""

import re

from turnchart.store.workspace import amounts

_LONGEST = 300
_UP = "上调|调高|提高|提升|增加|上升|延长|扩大|加多|raise|increase|bump(?: up)?|go up|extend"
_DOWN = "下调|调低|降低|减少|下降|缩短|缩小|削减|lower|reduce|decrease|cut(?: back| down)?|drop|go down|shorten"
_SET = "调整|修改|更改|变更|改|调|换|设|变|change|set|adjust|move|switch"
_MORE, _LESS = "加|增|升|多[吃喝走睡跑做]?|add|plus", "减|降|少[吃喝走睡跑做]?|minus|subtract"
_VERB = f"(?:{_UP}|{_DOWN}|{_SET}|{_MORE}|{_LESS})(?: it)?"
_TO = r"(?:[到至为成]|\bto\b)"
_HOW = "(?:适当|适度|稍微|略微|稍|略|再|逐步|逐渐|建议|先|请|每[天日周餐]|slightly |gradually |please )*"
_ABOUT = r"\s*(?:约|大约|about)?\s*"
_AMOUNT = rf"{_ABOUT}(?:[\d一两二三四五六七八九十半些点]|(?:one|two|three|half|a bit|a little|a lot|a third)\b)"
_SAME = r"不变|不动|照旧|不调整|不做调整|无需调整|[维保]持(?:现状|原样|原计划)|unchanged|no change|as is\b|as before"

# Left to `re` to compile on first use, which spares every command that reads no proposal.
_UNCHANGED = (
    rf"(?i)(?:暂时?|保持|维持|keep|leave|stays?|remains?| it| at|\s)*(?P<value>.*?)"
    rf"[\s,，(（]*(?:保持|维持)?(?:{_SAME})[)）]?"
    r"|保持|维持|keep(?: it)?|(?:keep |stays? )?(?:the )?same"
)
_FROM_TO = (
    rf"(?i)(?:(?P<verb>{_VERB})?\s*(?:从|由|from\b)|(?=\d))\s*(?P<old>.+?)"
    rf"\s*(?P<second>{_VERB}|up|down)?\s*{_TO}\s*(?P<new>.+)"
)
_SET_TO = rf"(?i)(?:{_VERB}\s*{_TO}|(?:[保维]持在?|(?:keep|stays?)(?: it)? at)(?=\s*\d))\s*(?P<new>.+)"
_STEPS = [
    rf"(?i)再?(?:(?P<up>{_UP}|{_MORE}|up|\+)|{_DOWN}|{_LESS}|down|[-−])(?: it)?(?: by)?{_ABOUT}(?P<amount>\d.*)",
    r"(?i)(?P<amount>\d.*?)\s*\b(?:(?P<up>more|higher|longer)|less|fewer|lower|shorter)",
]
_FOLLOWED = rf"(?: it)?\s*(?:$|{_TO}|{_AMOUNT}|(?:by|from|slightly|gradually)\b)"
# Words such as "lower body" and 减少油炸 are values: a verb instructs only where an amount, or nothing, follows it.
_KINDS = {
    "same": rf"(?i){_SAME}|^(?:保持|维持|keep(?: it)?|(?:keep |stays? )?(?:the )?same)$",
    "verb": (
        rf"(?i)^\D*?(?<![a-z])(?:{_UP}|{_DOWN}|提前|推迟){_FOLLOWED}|^{_HOW}(?:{_SET}|{_MORE}|{_LESS}){_FOLLOWED}"
        rf"|^(?:{_UP}|{_DOWN})(?: [a-z]+){{1,3}} (?:by|from|to) \d"
        rf"|^(?:up|down) (?:by |from |\d)|^(?:从|由|from\b).+(?:{_VERB}|\bup|\bdown)\s*{_TO}"
        r"|^(?:[保维]持在?|(?:keep|stays?)(?: it)? at)\s*\d|^(?:翻倍|加倍|(?:double|halve)(?: it)?)$"
        r"|^(?:\d|a bit|a little|slightly)[^,;]*(?<!\bor)(?<!\bno) "
        r"(?:more|less|fewer|higher|lower|longer|shorter|earlier|later)$"
    ),
    "sign": r"(?i)^[-−+]\s*\d",
    "span": rf"(?i)^(?:从|由|from\b).+{_TO}",
}
_RANGE = rf"(?i)\d\D{{0,4}}(?:[-–—~～]|{_TO})\D{{0,4}}\d"
_HINT = (
    rf"(?i)(?<![a-z])(?:{_UP}|{_DOWN})(?:e?d|s)?(?![a-z]| body)"
    r"|[调改]|(?<![参外])加(?!餐)|减(?![脂肥重])|(?<![至最不])[多少](?!于)|待定"
    r"|\b(?:add|extra|(?<!or )(?<!no )(?:more|less|fewer)(?! than))\b"
    r"|\b(?:higher|earlier|later|same|current|instead|from|tbd)\b"
)


def may_instruct(text: str, current: str) -> bool:
    """A wider net for a field that holds a number, where any word of change that is new to it is suspect."""
    if not amounts.NUMBER.search(current):
        return False
    words = amounts.without_asides(_tidy(text)).casefold()
    if _is_range(current):
        words = words.removeprefix("from")
    elif (move := re.fullmatch(_FROM_TO, words)) and amounts.find(move["old"], current):
        return True
    return any(word not in current.casefold() for word in re.findall(_HINT, words))


def is_instruction(text: str, current: str) -> bool:
    """Where the plan's own value is worded that way, as in `Progression: add 2 kg a week`, it is a value."""
    kind = _kind(text)
    return kind is not None and kind != _kind(current) and not (kind == "span" and _is_range(current))


def follow(text: str, current: str) -> str | None:
    """The value that an instruction makes of `current`, or None if that is not certain."""
    text = _tidy(text)
    if same := re.fullmatch(_UNCHANGED, text):
        return current if not same["value"] or amounts.find(same["value"], current) else None
    if move := re.fullmatch(_FROM_TO, text):
        sure = bool(move["verb"] or move["second"])
        # A bare `1,400 to 1,500` may as well be a new range.
        return _moved(current, move["old"], move["new"], sure=sure) if sure or not text[0].isdigit() else None
    if target := re.fullmatch(_SET_TO, text):
        new, number = target["new"], amounts.only_number(current)
        if amounts.count_parts(current) > 1 or amounts.count_parts(new) > 1 or _kind(new):
            return None
        return amounts.replace(number, new) if number and new[0].isdigit() else new
    return _stepped(text, current, 1)


def undo(text: str, current: str) -> str | None:
    """The value before an instruction that has been followed already, if it says."""
    text = _tidy(text)
    if move := re.fullmatch(_FROM_TO, text):
        return _moved(current, move["new"], move["old"], sure=True)
    return _stepped(text, current, -1)


def _tidy(text: str) -> str:
    """Short, too, as these patterns take more than linear time."""
    words = " ".join(text.split()).rstrip(".。")
    return words if len(words) <= _LONGEST else ""


def _is_range(value: str) -> bool:
    return bool(re.search(_RANGE, amounts.without_asides(value)))


def _kind(text: str) -> str | None:
    text = _tidy(text)
    bare = amounts.without_asides(text).strip()
    return next((kind for kind, words in _KINDS.items() if re.search(words, text if kind == "same" else bare)), None)


def _moved(current: str, old: str, new: str, *, sure: bool) -> str | None:
    """Without a verb, `from 10:00 to 18:00` may be a span, so it is a move only for a value that says one thing."""
    found = amounts.find(old, current)
    if len(found) != 1 or _kind(new) or amounts.count_parts(new) > amounts.count_parts(old):
        return None
    return amounts.replace(found[0], new) if sure or amounts.count_parts(current) == 1 else None


def _stepped(text: str, current: str, direction: int) -> str | None:
    step = next(filter(None, (re.fullmatch(pattern, text) for pattern in _STEPS)), None)
    return amounts.shift(current, step["amount"], direction if step["up"] else -direction) if step else None
