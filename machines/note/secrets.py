"""Tells a secret from talk about secrets (M9). Nothing here returns or quotes what it finds."""

import re
import unicodedata
from collections.abc import Iterator

from turnchart.machines.errors import InvalidEvent


class SecretRefused(InvalidEvent):
    """Text that holds a key, a token or a password. It was not stored."""


# The patterns stay text until they are used, as every command imports this module.
# Not \b: a key that follows a Chinese character directly has no word boundary before it.
_START = r"(?<![A-Za-z0-9])"
_SHAPES = {
    "a private key": r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY|PuTTY-User-Key-File-\d|AGE-SECRET-KEY-1\w{20}",
    "an API key": _START
    + r"(?:sk-(?=[\w-]{0,200}(?:\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z]|\w{20}))[\w-]{16}|[sr]k_(?:live|test)_\w{10}"
    r"|(?:AKIA|ASIA)[0-9A-Z]{16}|AIza[\w-]{30}|LTAI[A-Za-z0-9]{12}|AKID[A-Za-z0-9]{28}|SG\.[\w-]{20,30}\.[\w-]{20})",
    "a token": _START
    + r"(?:gh[pousr]_[A-Za-z0-9]{20}|github_pat_\w{20}|glpat-[\w-]{16}|xox[abeprs]-[\w-]{10}|ya29\.[\w-]{20}"
    r"|(?:hf|npm)_[A-Za-z0-9]{30}|pypi-AgE[\w-]{20}|eyJ[\w-]{8,500}\.eyJ[\w-]{8,4000}\.|\d{8,10}:AA[\w-]{30}"
    r"|hooks\.slack\.com/services/T\w{5,20}/B\w{5,20}/\w{10}"
    r"|(?i:bearer) +(?=[\w.~+/-]{0,200}\d)[\w.~+/-]{16}|(?i:authorization): *Basic +[A-Za-z0-9+/]{12})",
    "a password in a URL": r"://[^\s:/@]{0,100}:(?![$<{*%]|(?i:password|passwd|pass|pwd|x+)@)[^\s/@]{3,200}@",
}

_LABELLED = (
    r"(?ai)(?:(?P<password>pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pw|pin(?: code)?)|_pass|密码|密碼|口令|pin ?码)"
    r"|(?:api|access|secret|private|license|account)[ _-]?key|secret|token|密钥|秘钥|私钥|令牌)(?![a-z])"
    r"(?P<whose> (?:for|to|of|on) [\w .'-]{1,40}?(?= is |[:=]))?[\"'*` ]{0,4}"
    r"(?P<link>[:=]>?|(?:is now|is|was|to)\b:?|(?:就?是|为|[改设换][成为]|设置[成为])了?:?|\n(?:[ \n]{0,4}[-*•] )?|)"
    r"[ *]{0,4}(?P<quote>[\"'`“‘「]?)(?P<value>[!-~]{3,200})(?=(?P<rest>[^\n]{0,12}))"
)
_STAND_IN = (
    r"(?i)[$<{%\[(~/]|\./|[*x.•_-]+$|https?://|os\.|process\.env|\w+[.\w]*\(|your[_-]|(?-i:[A-Z]+(?:_[A-Z]+)+)$"
    r"|(?:1password|keepass\w*|2fa|oauth2?|sha-?\d+|aes-?\d+|rsa-?\d+|argon2\w*|pbkdf2|md5|base64|utf-?8|wpa[23]"
    r"|ed25519|fido2|[hre]s256|k8s)(?![a-z0-9])|\d{4}[-/]\d\d?[-/]\d\d?$|\d{1,3}(?:-\d{1,3})?\+?-?[a-z]*$"
    r"|\d+k$|v?\d+(?:\.\d+)+$|[\w./-]+\.(?:md|txt|json|ya?ml|toml|env|pem|kdbx|py|com|org)$"
)
_DESCRIPTIONS = frozenset(
    """required optional none null true false yes unknown unchanged changed expired forgotten reset redacted
    hidden secret string empty weak strong same bitwarden lastpass keychain vault dashlane password""".split()  # noqa: SIM905
)
_UNIT = r"(?i) ?(?:[年位个次天条]|(?:char|digit|bit|byte|token|day|per|time|second|minute|hour))"
_PASSPHRASE = r"(?i)pass(?:word|phrase)\W{0,3}(?:is\W{0,2})?[\"“「][^\"”」\n]{8,100}[\"”」]"


def find_secret(text: str) -> tuple[str, int] | None:
    """Return the kind and the line number of a secret in `text`, if there is one."""
    text = unicodedata.normalize("NFKC", text).replace("\r\n", "\n").replace("\t", " ")
    return next(((kind, text.count("\n", 0, start) + 1) for kind, start in _secrets(text)), None)


def refuse_secret(text: str, place: str) -> None:
    """Raise `SecretRefused` if `text` holds a secret. `place` says what the text is."""
    if seen := find_secret(text):
        line = f", line {seen[1]}," if "\n" in text.strip() else ""
        raise SecretRefused(
            f"{place}{line} seems to hold {seen[0]}, and secrets are never archived (M9). "
            "Keep it in a password manager, and note only where it is."
        )


def _secrets(text: str) -> Iterator[tuple[str, int]]:
    for kind, shape in _SHAPES.items():
        yield from ((kind, found.start()) for found in re.finditer(shape, text, re.ASCII))
    position = 0
    while found := re.compile(_LABELLED).search(text, position):
        position = found.start("value")
        if _is_value(found):
            yield "a password" if found["password"] else "a key or a token", position
    yield from (("a password", found.start()) for found in re.finditer(_PASSPHRASE, text))


def _is_value(found: re.Match[str]) -> bool:
    """Say whether what follows a word such as "password" is the thing itself, not a remark about it."""
    value = found["value"].rstrip(".,;:!?)\"'`*")
    if len(value) < 4 or re.match(_STAND_IN, value) or value.lower() in _DESCRIPTIONS:
        return False
    link = found["link"]
    stated = bool(link) and not link.startswith("\n")
    if link.startswith("\n") and found.string[found.string.rfind("\n", 0, found.start()) + 1] != "#":
        # Only a heading labels the line below it.
        return False
    if value.isdigit():
        if re.match(_UNIT, found["rest"]):
            return False
        return (stated or len(value) >= 6) if found["password"] else len(value) >= 12
    mixed = bool(re.search(r"\d|\w[@#$%^&*!+=]", value) and re.search("[A-Za-z]", value))
    if not found["password"]:
        return (mixed and len(value) >= (8 if stated else 16)) or (stated and value.isalpha() and len(value) >= 20)
    if mixed:
        return stated or len(value) >= 6
    # A plain word counts only where it stands alone as a value: "password: swordfish", "密码是 swordfish".
    alone = not re.match(r" [A-Za-z]", found["rest"])
    spoken = link[:1].isascii() and link[:1].isalpha()
    odd = len(value) >= 16 and "-" not in value
    return stated and (bool(found["quote"]) or (alone and (odd or not spoken)))
