"""What the five charts read in a text: a feeling's family, whether a question is a note, and what it names."""

from collections.abc import Collection

from turnchart.machines.companion.emotions import FAMILIES, family_of
from turnchart.machines.negotiation.asides import needs_wording
from turnchart.runtime.testing.traces.redact import Redaction

_FEELINGS = {"word", "emotions"}
_FAMILY_NAMES = ("family", "identity", "themes", "remembered")


class CompanionRedaction(Redaction):
    literals = (r"^(?:新增\s*|add\s+|trigger:)", " / ", "按默认接受")

    def keeps(self, text: str, field: str) -> bool:
        return field in _FAMILY_NAMES and text.removeprefix("family:") in self._families()

    def gist(self, text: str, fields: Collection[str]) -> str:
        if "questions" in fields and needs_wording(text):
            return "(note)"
        family = None if _FEELINGS.isdisjoint(fields) else family_of(text, self.policy.emotions)
        return self._families()[family][0].casefold() if family else ""

    def searches(self, field: str) -> bool:
        return field in ("prose", "topic")

    def _families(self) -> dict[str, list[str]]:
        return {**self.policy.emotions, **FAMILIES}
