"""When a subject's notices are said: with the agent's next message, by whichever route that goes out."""

from collections.abc import Iterable

import attrs

from turnchart.machines.core.effects import Effect, Receipt, Say
from turnchart.machines.core.events import info_of
from turnchart.machines.core.notices import NOTICE, GiveNotices, NoticeDelivered
from turnchart.machines.core.subject_chart import SubjectChart
from turnchart.runtime.engine.result import Request
from turnchart.runtime.engine.subject import Subject

_BRIEF = "Send this as it is. It tells the user of a change that they have not heard of yet."
_RECEIPT = Receipt(SubjectChart.machine, "", info_of(NoticeDelivered).name)


def notice_before(subject: Subject, request: Request | None, effects: Iterable[Effect]) -> Say | None:
    """Return the message that must go out ahead of these effects, if any, and note that it has been said.

    It is a message of the instance whose notice comes last, so that an answer to it goes to that instance.
    """
    notices, says = subject.profile.notices, [each for each in effects if isinstance(each, Say)]
    text, owner = "\n".join(each.text for each in notices), [notices[-1].machine, notices[-1].key]
    say = Say(NOTICE, text, _BRIEF, proactive=any(each.proactive for each in says), details={"notice_of": owner})
    is_new = any(each.said_at != subject.now for each in notices)
    if (say.proactive and is_new) or (request and isinstance(request.event, GiveNotices)):
        subject.profile.notices = [attrs.evolve(each, said_at=subject.now) for each in notices]
        return attrs.evolve(say, receipt=_RECEIPT)
    if says and not say.proactive and request and _is_bare(request):
        subject.profile.notices = []
        return say
    return None


def _is_bare(request: Request) -> bool:
    """Whether the host sent it outside a turn, and so shows what it says to the user itself."""
    info = info_of(request.event)
    return not (request.same_message or (info.source == "host" and info.answers))
