"""The prompt of the reply, which is a request of its own, with no tools."""

from collections.abc import Sequence

from turnchart.machines.core.effects import OPERATOR, Say
from turnchart.runtime.conversation.model_part import ModelPart
from turnchart.runtime.conversation.prompt import briefs, language_of, quoted
from turnchart.runtime.engine.subject import Subject


def write_brief(
    subject: Subject,
    parts: Sequence[ModelPart],
    worded: Sequence[Say],
    following: Sequence[Say],
    handoffs: Sequence[str],
    *,
    replying: bool = True,
) -> str:
    """The model puts `worded` into its own words. `following` goes out after that as it is, so it is not shown."""
    lines = [f"Write in {language}."] if (language := language_of(subject)) else []
    if replying:
        otherwise = f" If in doubt, write in {language}." if language else ""
        lines = [f"Write in the language that the user wrote in, unless they have asked for another.{otherwise}"]
    lines.append(f"It is {subject.now.astimezone(subject.zone):%A %Y-%m-%d %H:%M} for the user.")
    lines += [*(line for part in parts for line in part.advice(subject)), *briefs(subject)]
    lines += [f"Carry on in this role, with no announcement: {quoted(each)}." for each in handoffs if each != OPERATOR]
    for say in worded:
        lines.append(" ".join(filter(None, [say.brief, _source(say)])))
    if following and not any(say.receipt for say in worded):
        lines.append("Write one or two sentences, and ask nothing: another message follows yours.")
        lines += [f"Lead up to it in the spirit of its own brief: {say.brief}" for say in following[-1:] if say.brief]
    if not worded:
        lines.append("Promise nothing, and do not say that anything was changed or done.")
    return "\n".join(lines)


def _source(say: Say) -> str:
    if say.text:
        return f"For example: {quoted(say.text)}"
    return f"It concerns this quoted material: {quoted(_details(say))}" if say.details else ""


def _details(say: Say) -> dict[str, object]:
    return {name: value for name, value in say.to_dict().items() if name in say.details}
