"""The progress block that the expert's console reads (N10). Its words are the console's, in every locale."""

from datetime import datetime

from turnchart.machines.companion.base import CompanionChart
from turnchart.machines.negotiation.data import Case
from turnchart.machines.negotiation.effects import Progress

PENDING = "待发起"
WAITING = "已发起·等待回应"
TALKING = "已发起·沟通中"
OBSERVING = "观察中"

_STEPS = {
    "pending": (PENDING, "已收到", "向用户提出"),
    "raised": (WAITING, "已发出分隔气泡和开场", "等用户表态"),
    "collecting": (TALKING, "已针对回答给出小建议", "问下一个问题"),
    "negotiating": (TALKING, "用户有顾虑，正在商量", "等用户明确表态，不按默认处理"),
    "parked": (TALKING, "暂时搁置", "过后再提，不按默认处理"),
    "applying": (TALKING, "调整已被接受", "写入 PLAN.md"),
    "reverting": (TALKING, "用户改了主意", "把 PLAN.md 改回原值"),
    "observing": (OBSERVING, "调整已生效", "用户聊到相关内容时继续观察"),
}
"""For each state that has a file: the status, what is done, and what comes next."""


def progress_of(chart: CompanionChart[Case], now: datetime) -> Progress | None:
    case = chart.data
    state = next((name for name in _STEPS if chart.is_in(name)), None)
    if state is None:
        return None
    status, done, upcoming = _STEPS[state]
    observing = state == "observing"
    return Progress(
        status,
        case.filed_at,
        case.file,
        obtained=case.replies,
        missing=case.open_questions,
        done=done,
        next=_trouble(case) or upcoming,
        deferred=list(case.deferred),
        updated_at=now,
        watch=case.watched if observing else None,
        watching_since=case.change.at if observing and case.change else None,
        seen=list(case.observation.seen) if observing and case.observation else [],
        clear_rounds=case.clear_rounds if observing else None,
        rounds_needed=(case.rounds_needed or chart.policy.clear_rounds) if observing else None,
    )


def _trouble(case: Case) -> str:
    if case.problem:
        return f"PLAN.md 未能更新，需要处理：{case.problem}"
    return case.obstacle and f"PLAN.md 无法这样改，暂不提出，需要处理：{case.obstacle}"
