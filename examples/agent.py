"""A complete agent on any OpenAI-compatible endpoint: it checks in, reviews the week and negotiates.

    pip install openai
    OPENAI_API_KEY=... python agent.py MODEL        # and OPENAI_BASE_URL, for another provider

It chats in the terminal, and takes up any *-INTERVENTION.md in ./workspace.
"""

import json
import sys
import threading
from collections.abc import Callable

from openai import OpenAI, OpenAIError

from turnchart.machines import Handoff, Say
from turnchart.runtime import Runtime, Turn, Worker, check_wording, tool_result

PERSONA = "You are a warm, brief health coach."
FALLBACK = "I'm here, and I'm listening."
MOST_ROUNDS = 5


class Agent:
    def __init__(self, runtime: Runtime, client: OpenAI, model: str, send: Callable[[str, str], None]) -> None:
        self.runtime, self.client, self.model, self.send = runtime, client, model, send

    def handle(self, subject: str, text: str, message_id: str | None = None, history: list | None = None) -> None:
        """One user message. If this raises, call it again with the same id: nothing counts twice."""
        turn = self.runtime.turn(subject, id=message_id, text=text)
        chat = [{"role": "system", "content": f"{PERSONA}\n\n{turn.prompt}"}, *(history or [])]
        chat.append({"role": "user", "content": text})
        reply = self.think(turn, chat)

        effects = turn.finish()
        added = turn.brought_up.effects if turn.brought_up else []
        if reply is None:
            # The charts' own words are always safe to send.
            reply = "\n".join(e.text for e in effects if isinstance(e, Say) and e.text and e not in added)
        messages = [reply or FALLBACK] + [self.word(say, chat, text) for say in added if isinstance(say, Say)]
        for message in messages:
            self.send(subject, message)
        turn.delivered()

        for effect in effects:
            if isinstance(effect, Handoff):
                self.hand_off(subject, effect)

    def think(self, turn: Turn, chat: list) -> str | None:
        """Let the model report on the message and draft its reply. None if no draft passes the wording check."""
        said = chat[-1]["content"]
        for _ in range(MOST_ROUNDS):
            answer = self.client.chat.completions.create(model=self.model, messages=chat, tools=turn.openai_tools)
            message = answer.choices[0].message
            chat.append(message.model_dump(exclude_none=True))
            for call in message.tool_calls or ():
                result = tool_result(turn.call(call.function.name, call.function.arguments))
                chat.append(
                    {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result, ensure_ascii=False)}
                )
            if not message.tool_calls:
                findings = check_wording(message.content or "", user_text=said)
                if not findings:
                    return message.content or None
                chat.append({"role": "system", "content": "Reword that. " + " ".join(f.advice for f in findings)})
        return None

    def word(self, say: Say, chat: list, said: str) -> str:
        """A message that `finish` added, in the agent's voice."""
        if say.verbatim:
            return say.text
        task = f"Write your next message, and nothing else. {say.brief} It must say: {say.text!r}"
        answer = self.client.chat.completions.create(
            model=self.model, messages=[*chat, {"role": "system", "content": task}]
        )
        draft = answer.choices[0].message.content or ""
        # A proposal can be accepted by default, so a draft that loses one of its figures will not do.
        figures = "".join(char if char.isdigit() or char in ",." else " " for char in say.text).split()
        complete = all(figure.strip(",.") in draft for figure in figures)
        return draft if draft and complete and not check_wording(draft, intent=say.intent, user_text=said) else say.text

    def hand_off(self, subject: str, handoff: Handoff) -> None:
        """Start your own skill here. After "crisis", all is held until you send `outreach crisis_cleared`."""
        print(f"[{subject}: over to {handoff.to}]", file=sys.stderr)


def main(model: str) -> None:
    history: list = []

    def send(_subject: str, text: str) -> None:
        history.append({"role": "assistant", "content": text})
        print(f"agent: {text}", flush=True)

    with Runtime.open("agent.db", workspace="workspace", policy={"locale": "en"}) as runtime:
        runtime.machine("outreach", "me").send("enroll")
        worker = Worker(runtime.outbox, lambda delivery: send(delivery.subject, delivery.text))
        speaking_first = threading.Thread(target=worker.run)
        agent = Agent(runtime, OpenAI(), model, send)
        speaking_first.start()
        try:
            for line in filter(None, map(str.strip, sys.stdin)):
                history.append({"role": "user", "content": line})
                agent.handle("me", line, history=history[-21:-1])
        finally:
            worker.stop()
            speaking_first.join()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except OpenAIError as error:
        sys.exit(f"Error: {error}")
