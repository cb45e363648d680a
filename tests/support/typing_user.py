"""A user who types to an `Agent`."""

from chatting import Chat

from turnchart.runtime import Agent


class Talk(Chat):
    def __init__(self, model=None, locale="en", **settings):
        self.counted, self.sent, self.handoffs = [], [], []
        metrics = lambda name, _, labels: name == "unread_messages" and self.counted.append(labels["cause"])  # noqa: E731
        super().__init__(policy={"locale": locale}, metrics=metrics, **settings)
        send, hand_off = (lambda _, text: self.sent.append(text)), (lambda _, each: self.handoffs.append(each))
        self.agent = Agent(self.runtime, model, send, hand_off=hand_off)

    def write(self, text):
        """What the agent sends in reply."""
        self.wait(minutes=1)
        self.sent.clear()
        self.results = self.agent.handle("mei", text)
        return list(self.sent)

    def read(self, text):
        """The events that a message is taken for."""
        self.write(text)
        return [each.event for each in self.results if each.accepted]

    def live(self, hours):
        """What the agent says first while time passes."""
        self.sent.clear()
        for _ in range(hours * 2):
            self.wait(minutes=30)
            self.runtime.tick()
            self.runtime.outbox.drain(self.agent.deliver)
        return list(self.sent)

    def changes(self):
        return [e for entry in self.runtime.store.log("mei") for e in entry.effects if e["type"] == "update_plan"]
