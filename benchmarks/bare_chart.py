"""A check-in that does only what the peers' does: no guards, no timer, and nothing for the weekly review."""

import attrs

from turnchart.machines import Chart, State, action
from turnchart.machines.checkin.events import Mood, Share, Start


@attrs.define
class Said:
    word: str = ""
    text: str = ""


class BareCheckIn(Chart[Said]):
    machine = "checkin"
    accepts = (Start, Mood, Share)
    wording = {
        "zh": {"ask.text": "今天过得怎么样？", "follow.text": "是发生了什么事吗？", "close.text": "谢谢你告诉我。"}
    }

    idle = State(initial=True)
    asking = State()
    following = State()

    start = idle.to(asking, on="ask")
    mood = asking.to(following, on="follow")
    share = following.to(idle, on="close")

    @action("say:ask")
    def ask(self):
        self.say("ask")

    @action("say:follow")
    def follow(self, mood):
        self.data.word = mood.word
        self.say("follow")

    @action("say:close")
    def close(self, share):
        self.data.text = share.text
        self.say("close")
