"""The base class of every chart, and all that a guard or an action can use."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cached_property
from importlib import import_module
from operator import attrgetter
from typing import Any, ClassVar, Generic, TypeVar

from turnchart.machines.core.base_policy import BasePolicy
from turnchart.machines.core.callbacks import Refusal
from turnchart.machines.core.definition import ChartDefinition, option
from turnchart.machines.core.effects import Effect, Handoff, Receipt, Remember, Say
from turnchart.machines.core.events import info_of, name_of
from turnchart.machines.core.profile import Profile
from turnchart.machines.core.questions import SayDelivered, asked_again, digest
from turnchart.machines.core.step import Step, Tell, World
from turnchart.machines.core.wording import one_line
from turnchart.machines.errors import ChartError

D = TypeVar("D")


def _from_step(path: str) -> Any:
    """Declare a read-only attribute that comes from the step which is running."""
    return property(attrgetter(f"_step.{path}"))


class BaseChart(ChartDefinition, Generic[D]):
    """A statechart with typed events and data. Subclass it as `Chart[YourData]`."""

    pack: ClassVar[str | None] = None
    """A class that sets it, and has no states, keeps its names from being used for states and events."""

    _step: Step

    @classmethod
    def _repr_svg_(cls) -> str | None:
        """Draw the chart for a notebook. The package is found by name, since running a chart never needs it."""
        return import_module("turnchart.diagrams").draw(cls) if cls.states else None

    # What it can read

    world: World = _from_step("world")
    data: D = _from_step("instance.data")
    key: str = _from_step("instance.key")
    now: datetime = _from_step("world.now")
    """The event's moment in UTC; for a deadline, its due time."""
    zone: tzinfo = _from_step("world.zone")
    policy: BasePolicy = _from_step("world.policy")
    profile: Profile = _from_step("world.profile")

    @property
    def today(self) -> date:
        return self.day_of(self.now)

    @cached_property
    def settings(self) -> Any:
        """Its own settings, as a `settings_type`."""
        if (kind := option(type(self), "settings_type")) is None:
            raise ChartError(f"{self.machine} reads self.settings, and declares no settings_type")
        return self.policy.settings_of(self.machine, kind)

    @property
    def locale(self) -> str:
        return self.profile.locale or self.policy.locale

    def is_in(self, state: str) -> bool:
        """Whether a state was active when the event arrived, as for a guard on another region."""
        return state in self._step.instance.states

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()

    def is_today(self, moment: datetime | None) -> bool:
        return moment is not None and self.day_of(moment) == self.today

    def elapsed(self, since: datetime | None, duration: timedelta) -> bool:
        """Whether `duration` has passed since a moment, or that moment never came."""
        return since is None or self.now - since >= duration

    def timer_due(self, timer: type | str) -> datetime | None:
        return self._step.instance.timers.get(name_of(timer))

    def phrase(self, name: str, /, **fields: Any) -> str:
        """Return an entry of the chart's wording in the subject's locale, with its placeholders filled."""
        return self._step.instance.outline.catalogue.text(name, self.locale, self.policy, fields)

    def phrases(self, name: str) -> list[str]:
        return list(self.wording_entry(name) or ())

    def wording_entry(self, name: str) -> Any:
        """Return an entry of the chart's wording as it is written for the subject's locale, or None."""
        return self._entries().get(name)

    def _entries(self) -> dict[str, Any]:
        return self._step.instance.outline.catalogue.in_force(self.locale, self.policy)

    # What it can do

    def emit(self, effect: Effect) -> None:
        self._step.effects.append(effect)
        self._step.yielded.append((self._step.action, effect))

    def say(
        self,
        intent: str,
        variant: str = "text",
        /,
        *,
        verbatim: str | None = None,
        options: bool = False,
        receipt: type | Receipt | None = None,
        **details: Any,
    ) -> None:
        """Yield a `say` worded by the entry `intent.variant`, whose placeholders `details` fill."""
        entries = self._entries()
        text = verbatim or self.phrase(f"{intent}.{variant}", **details)
        said = Say(
            intent,
            text,
            brief=entries.get(f"{intent}.{variant}_brief") or entries.get(f"{intent}.brief", ""),
            verbatim=verbatim is not None,
            options=list(entries.get(f"{intent}.options", ())) if options else [],
            proactive=self.world.proactive,
            receipt=receipt if isinstance(receipt, Receipt) else self._receipt(intent, receipt, [text, details]),
            details=details,
        )
        self.emit(said)
        if receipt is None and intent in self._step.instance.outline.questions:
            self._step.instance.questions[intent].say = said.to_dict()

    def _receipt(self, intent: str, own: type | None, terms: object) -> Receipt | None:
        if intent not in self._step.instance.outline.questions:
            return Receipt(self.machine, self.key, info_of(own).name) if own else None
        if own and not issubclass(own, SayDelivered):
            raise ChartError(
                f"{self.machine}: an event answers say:{intent}, so it has a receipt already. Leave out receipt=, and "
                "to act on its arrival, accept SayDelivered."
            )
        return self._ask(intent, terms)

    def _ask(self, intent: str, terms: object) -> Receipt:
        """Note that a question is being said. Its `say` must carry the receipt."""
        world, instance = self._step.world, self._step.instance
        question = asked_again(instance.questions.get(intent), digest(terms), world.moment, queued=world.proactive)
        instance.questions[intent] = question
        data = {"intent": intent, "edition": question.edition}
        return Receipt(self.machine, self.key, instance.outline.receipt_event, data)

    def hand_off(self, to: str, themes: Sequence[str] = ()) -> None:
        self.emit(Handoff(to, list(themes)))

    def remember(self, section: str, text: str) -> None:
        self.emit(Remember(section, one_line(text, 400)))

    def tell(self, machine: str, event: Any, key: str = "") -> None:
        """Send another instance of this subject an event, after this one and in the same transaction."""
        self._step.tell(Tell(machine, key, event))

    def _tell_all(self, event: Any) -> None:
        """`tell` every other instance that the event would move to another state."""
        self._step.tell(Tell(None, "", event))

    def start_timer(self, timer: type | str, when: datetime | timedelta) -> None:
        """Set a timer, or move it. It ends by itself once no active state has a transition for it."""
        due = self.now + when if isinstance(when, timedelta) else when.astimezone(UTC)
        self._step.instance.timers[name_of(timer)] = max(due, self.now)

    def cancel_timer(self, timer: type | str) -> None:
        self._step.instance.timers.pop(name_of(timer), None)

    def mark(self, kind: str) -> None:
        """Note in the profile that a message of this kind went out now."""
        self.profile.marks[kind] = self.now

    def report(self, rule: str, reason: str) -> None:
        """Put a reason into the result of an accepted event."""
        self._step.report = Refusal(rule, reason)

    # What it can override

    def settled(self) -> None:
        """Runs once after each accepted event, in the state that the chart came to rest in."""

    def missed(self, timer: Any, refusal: Refusal, due: datetime) -> None:
        """Runs when a timer was refused or skipped, so that a recurring one can be set again."""

    def before_transition(self, transition: Any) -> None:
        """Runs before each transition."""
