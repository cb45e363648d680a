"""A complete agent in the terminal: it checks in, reviews the week, negotiates, and speaks first.

    pip install ".[openai]"                         # in the clone
    OPENAI_API_KEY=... python agent.py MODEL        # and OPENAI_BASE_URL, for another provider

It takes up any *-INTERVENTION.md in ./workspace.
"""

import sys

from turnchart.machines import Handoff
from turnchart.runtime import Agent, Runtime, TurnchartError


def send(_subject: str, text: str) -> None:
    print(f"agent: {text}", flush=True)


def hand_off(subject: str, handoff: Handoff) -> None:
    """Start your own skill here. After "crisis", all is held until you send `outreach crisis_cleared`."""
    print(f"[{subject}: over to {handoff.to}]", file=sys.stderr)


def main(model: str) -> None:
    with Runtime.open("agent.db", workspace="workspace", policy={"locale": "en"}) as runtime:
        agent = Agent(runtime, model, send, persona="You are a warm, brief health coach.", hand_off=hand_off)
        runtime.machine("outreach", "me").send("enroll")
        with agent.working():
            for line in filter(None, map(str.strip, sys.stdin)):
                agent.handle("me", line)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        main(sys.argv[1])
    except TurnchartError as error:
        sys.exit(f"Error: {error}")
