"""A change that the plan did not take is never confirmed to the user (N7)."""

import attrs

from turnchart.machines.core.effects import Effect, Say
from turnchart.machines.negotiation import Negotiation, UpdatePlan
from turnchart.runtime.engine.base_runtime import BaseRuntime


def unconfirmed(runtime: BaseRuntime, subject: str, effects: list[Effect]) -> list[Effect]:
    """The effects of a result whose `update_plan` has failed. Its acknowledgement says that instead."""
    with runtime.view(subject) as view:
        locale = view.locale
    undoing = any(isinstance(each, UpdatePlan) and each.revert for each in effects)
    catalogue = runtime.registry[Negotiation.machine].catalogue
    text, brief = (
        catalogue.text(f"acknowledge.{name}", locale, runtime.policy, {})
        for name in ("not_undone" if undoing else "failed", "failed_brief")
    )
    return [
        attrs.evolve(each, text=text, brief=brief, details={})
        if isinstance(each, Say) and each.intent == "acknowledge"
        else each
        for each in effects
    ]
