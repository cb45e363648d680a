"""A shop's refund desk, in Spanish, on the bare framework. shop.py is its host."""

from datetime import timedelta
from pathlib import Path

import attrs

from turnchart import machines as tc

NUMBER = tc.Field("The number of the order, exactly as they wrote it.", clean=str.upper, pattern=r"[A-Z]-\d{4}")
ORDER = tc.Form("identify", {"order": NUMBER}, tries="attempts", rule="S1")
SORRY = tc.say("person", "sorry", rule="S3")


@tc.host_event("refunded", rule="S3", answers="refund")
class Refunded:
    """The shop has paid the money back."""

    order: str


@tc.host_event("refund_failed", rule="S3", answers="refund")
class RefundFailed(Refunded):
    """The shop could not pay the money back."""


@tc.effect("refund", queue="task")
class Refund(tc.Effect):
    order: str


@attrs.frozen
class Settings:
    attempts: int = 3
    patience: timedelta = timedelta(minutes=5)
    idle: timedelta = timedelta(minutes=30)


class Support(tc.Chart):
    """Refunds an order once the customer has confirmed it, or else fetches a person."""

    machine, settings_type, conversation = "support", Settings, ("talking",)
    wording = rules = Path(__file__).parent
    accepts = (
        tc.event("ask_refund", "The customer wants their money back for an order.", rule="S1"),
        tc.event("yes", "The customer clearly confirmed the refund that you described.", rule="S2", answers="confirm"),
        tc.event("cancel", "The customer said no, or no longer wants the refund.", rule="S2"),
        tc.event("want_person", "The customer asked to talk to a person.", rule="S4"),
        tc.event("closed", "A person has dealt with the customer.", rule="S4", source="host"),
        Refunded,
        RefundFailed,
    )

    idle = tc.State(initial=True)

    class talking(tc.Compound):
        identifying = tc.State(initial=True, form=ORDER)
        confirming = tc.State(enter=tc.say("confirm", rule="S2"))

    refunding = tc.State()
    with_person = tc.State(enter="fetch_person")

    ask_refund = idle.to(talking.identifying)
    talking.identifying.to(talking.confirming, cond=ORDER.filled)
    talking.identifying.to(with_person, cond=ORDER.gave_up, on=tc.say("person"))
    identify = talking.confirming.to(talking.identifying)
    yes = talking.confirming.to(refunding, on=["call_shop", tc.say("wait", rule="S3")])
    cancel = talking.to(idle, on=tc.say("cancelled"))
    gone = tc.after("idle", talking.to(idle), restart=True, rule="S5")
    want_person = with_person.from_(idle, talking, refunding, on=tc.say("person"))

    slow = tc.after("patience", refunding.to(with_person, on=SORRY), rule="S3", proactive=False)
    refunded = refunding.to(idle, cond="is_this_order", on=tc.say("done"))
    refunded |= tc.stay(idle, talking, refunding, with_person, on=tc.say("done"))
    refund_failed = refunding.to(with_person, cond="is_this_order", on=SORRY)
    remind_staff = tc.every("0 9 * * MON-FRI", tc.stay(with_person, on="fetch_person"), rule="S4")
    closed = with_person.to(idle)

    @tc.guard("the order in hand", rule="S3", otherwise="it is about an earlier order, which a person has")
    def is_this_order(self, answer: Refunded) -> bool:
        return answer.order == self.data.order

    @tc.action("refund", rule="S3")
    def call_shop(self) -> None:
        self.emit(Refund(self.data.order))

    @tc.action("handoff:human", rule="S4")
    def fetch_person(self) -> None:
        self.hand_off("human", [self.data.order] if self.data.order else [])
