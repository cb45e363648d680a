"""An `Agent` with a scripted model, and a user who may write again while it is at work."""

import threading
import time

from chatting import Chat

from turnchart.runtime import Agent, ScriptedModel

SAD = ("checkin_mood", {"word": "sad", "valence": "negative"})
GLAD = ("checkin_mood", {"word": "glad", "valence": "positive"})


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


class Talk(Chat):
    """`read` is each text that the model was shown, and `prompts` each request for a draft."""

    def __init__(self, db=":memory:", agent=None, **settings):
        settings["policy"] = {"locale": "en"} | settings.get("policy", {})
        super().__init__(db, **settings)
        self.sent, self.handoffs, self.read, self.prompts = [], [], [], []
        self.meanings, self.draft, self.hooks, self.threads = {}, "I see.", {}, []
        self.model = ScriptedModel(self._means, self._writes)
        options = {"hand_off": lambda _, handoff: self.handoffs.append(handoff.to)} | (agent or {})
        self.agent = Agent(self.runtime, self.model, self._send, **options)

    def write(self, text, *means, subject="mei", **options):
        """Returns what was sent meanwhile, also for the messages that came while it was being answered."""
        self.wait(seconds=30)
        self.meanings[text], before = means, len(self.sent)
        self.agent.handle(subject, text, **options)
        while self.threads:
            self.threads.pop().join()
        return self.sent[before:]

    def during(self, stage, *messages):
        """These come, each in a thread, when the agent next gets to "read", "write" or "send"."""

        def arrive():
            for text, *means in messages:
                self.wait(seconds=1)
                self.meanings[text], count = means, len(self.runtime.conversation("mei"))
                self.threads.append(threading.Thread(target=self.agent.handle, args=("mei", text)))
                self.threads[-1].start()
                until(lambda count=count: len(self.runtime.conversation("mei")) > count)

        self.hooks[stage] = arrive

    def transcript(self, **options):
        return [(each.role, each.text) for each in self.runtime.conversation("mei", **options)]

    def _means(self, text):
        self.read.append(text)
        self.hooks.pop("read", lambda: None)()
        return [call for line in text.split("\n") for call in self.meanings.get(line, ())]

    def _writes(self, messages):
        self.prompts.append(messages)
        draft = self.draft(messages) if callable(self.draft) else self.draft
        self.hooks.pop("write", lambda: None)()
        return draft

    def _send(self, _subject, text, *options):
        self.hooks.pop("send", lambda: None)()
        self.sent.append((text, *options) if options else text)


def fail(*_arguments):
    raise ConnectionError("it is down")
