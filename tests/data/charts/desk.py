"""A chart that needs no pack, with settings, a timeout, a counter and a reminder. Tests put faults into copies."""

from datetime import timedelta

import attrs

from turnchart import machines as tc


@tc.host_event("call")
class Call:
    """Call the customer."""


@tc.user_event("answer")
class Answer:
    """They answered."""


@tc.user_event("subscribe")
class Subscribe:
    """They want a daily reminder."""


@tc.timer_event("silence")
class Silence:
    """No answer."""


@tc.timer_event("remind", proactive=True)
class Remind:
    """A day has passed."""


@attrs.frozen
class DeskSettings:
    patience: timedelta = timedelta(minutes=5)
    most_silences: int = 5


@attrs.define
class Calls:
    silences: int = 0


class Desk(tc.Chart[Calls]):
    machine = "desk"
    accepts = (Call, Answer, Subscribe, Silence, Remind)
    conversation = ("waiting",)
    settings_type = DeskSettings
    wording = {"en": {"hello.text": "Hello?", "reminder.text": "Your order is waiting."}}
    rules = {"en": {"D2": "Stop calling back after {most_silences} silences in a row."}}

    idle = tc.State(initial=True)
    waiting = tc.State()

    call = idle.to(waiting, cond="worth_calling", on="greet")
    answer = waiting.to(idle, on="forget_silences")
    silence = waiting.to(idle, on="pass_on")
    subscribe = tc.stay(idle, on="set_reminder")
    remind = tc.stay(idle, waiting, on=["give_reminder", "set_reminder"])

    @tc.guard("under {most_silences} silences", rule="D2")
    def worth_calling(self):
        return self.data.silences < self.settings.most_silences

    @tc.action("say:hello", timers=[Silence])
    def greet(self):
        self.say("hello")
        self.start_timer(Silence, self.settings.patience)

    @tc.action()
    def forget_silences(self):
        self.data.silences = 0

    @tc.action("handoff:person")
    def pass_on(self):
        self.data.silences += 1
        self.hand_off("person")

    @tc.action(timers=[Remind])
    def set_reminder(self):
        self.start_timer(Remind, timedelta(days=1))

    @tc.action("say:reminder")
    def give_reminder(self):
        self.say("reminder")
