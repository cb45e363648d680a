"""A shop's refund desk, in Spanish, on the bare framework. shop.py is its host."""

import re
from datetime import timedelta
from pathlib import Path

import attrs

from turnchart import machines as tc


@tc.user_event("ask_refund", rule="S1")
class AskRefund:
    """The customer wants their money back for an order."""


@tc.user_event("identify", rule="S1")
class Identify:
    """The customer gave the number of their order, or corrected it."""

    order: str = tc.about("The number, exactly as they wrote it.")


@tc.user_event("yes", rule="S2", answers="confirm")
class Yes:
    """The customer clearly confirmed the refund that you described."""


@tc.user_event("cancel", rule="S2")
class Cancel:
    """The customer said no, or no longer wants the refund."""


@tc.user_event("want_person", rule="S4")
class WantPerson:
    """The customer asked to talk to a person."""


@tc.host_event("refunded", rule="S3", answers="refund")
class Refunded:
    """The shop has paid the money back."""

    order: str


@tc.host_event("refund_failed", rule="S3", answers="refund")
class RefundFailed:
    """The shop could not pay the money back."""

    order: str


@tc.host_event("closed", rule="S4")
class Closed:
    """A person has dealt with the customer."""


@tc.timer_event("gone", rule="S5")
class Gone:
    """No reply for {idle}."""


@tc.timer_event("slow", rule="S3")
class Slow:
    """No answer from the shop for {patience}."""


@tc.timer_event("remind_staff", rule="S4", every="0 9 * * MON-FRI")
class RemindStaff:
    """Each working day at 09:00."""


@tc.effect("refund", queue="task")
class Refund(tc.Effect):
    order: str


@attrs.frozen
class Settings:
    attempts: int = 3
    patience: timedelta = timedelta(minutes=5)
    idle: timedelta = timedelta(minutes=30)


@attrs.define
class Ticket:
    order: str = ""
    attempts: int = 0


class Support(tc.Chart[Ticket]):
    """Refunds an order once the customer has confirmed it, or else fetches a person."""

    machine = "support"
    accepts = (AskRefund, Identify, Yes, Cancel, WantPerson, Refunded, RefundFailed, Closed, Gone, Slow, RemindStaff)
    settings_type = Settings
    wording = rules = Path(__file__).parent
    conversation = ("talking",)

    idle = tc.State(initial=True)

    class talking(tc.Compound):
        identifying = tc.State(initial=True, enter="wait_for_customer")
        confirming = tc.State(enter="wait_for_customer")

    refunding = tc.State()
    with_person = tc.State(enter="fetch_person")

    ask_refund = idle.to(talking.identifying, on="ask_order")
    identify = (
        talking.confirming.from_(talking.identifying, talking.confirming, cond="is_order_number", on="ask_to_confirm")
        | talking.to(with_person, cond="out_of_attempts", on="announce_person")
        | talking.to(talking.identifying, on="ask_again")
    )
    yes = talking.confirming.to(refunding, on="call_shop")
    cancel = talking.to(idle, on="let_go")
    gone = talking.to(idle)
    want_person = with_person.from_(idle, talking, refunding, on="announce_person")

    slow = refunding.to(with_person, on="apologise")
    refunded = refunding.to(idle, cond="is_this_order", on="tell_done") | tc.stay(
        idle, talking, refunding, with_person, on="tell_done"
    )
    refund_failed = refunding.to(with_person, cond="is_this_order", on="apologise")

    remind_staff = tc.stay(with_person, on="fetch_person")
    closed = with_person.to(idle)

    @tc.guard("an order number", rule="S1", otherwise="it is no order number")
    def is_order_number(self, given: Identify) -> bool:
        return re.fullmatch(r"[A-Za-z]-\d{4}", given.order.strip()) is not None

    @tc.guard("wrong {attempts} times", rule="S1")
    def out_of_attempts(self) -> bool:
        return self.data.attempts + 1 >= self.settings.attempts

    @tc.guard("the order in hand", rule="S3", otherwise="it is about an earlier order, which a person has")
    def is_this_order(self, answer: Refunded | RefundFailed) -> bool:
        return answer.order == self.data.order

    @tc.action(rule="S5", timers=[Gone])
    def wait_for_customer(self) -> None:
        self.start_timer(Gone, self.settings.idle)

    @tc.action("say:ask_order", rule="S1")
    def ask_order(self) -> None:
        self.data.order, self.data.attempts = "", 0
        self.say("ask_order")

    @tc.action("say:ask_order", rule="S1")
    def ask_again(self) -> None:
        self.data.attempts += 1
        self.say("ask_order", "again")

    @tc.action("say:confirm", rule="S2")
    def ask_to_confirm(self, given: Identify) -> None:
        self.data.order = given.order.strip().upper()
        self.say("confirm", order=self.data.order)

    @tc.action("refund", "say:wait", rule="S3", timers=[Slow])
    def call_shop(self) -> None:
        self.emit(Refund(self.data.order))
        self.say("wait")
        self.start_timer(Slow, self.settings.patience)

    @tc.action("say:done", rule="S3")
    def tell_done(self, answer: Refunded) -> None:
        self.say("done", order=answer.order)

    @tc.action("say:cancelled", rule="S2")
    def let_go(self) -> None:
        self.say("cancelled")

    @tc.action("say:person", rule="S4")
    def announce_person(self) -> None:
        self.say("person")

    @tc.action("say:person", rule="S3")
    def apologise(self) -> None:
        self.say("person", "sorry")

    @tc.action("handoff:human", rule="S4")
    def fetch_person(self) -> None:
        self.hand_off("human", [self.data.order] if self.data.order else [])
