"""The tool loop on the same messages as `turnchart eval`, for comparison. It also runs on the first release.

    python tool_loop.py CONVERSATION BASE_URL [--every N]

The model's chat template drops `tools`, so they go into the system prompt, and calls are read from its text.
"""

import argparse
import json
import re
from datetime import UTC, datetime, timedelta

from openai import OpenAI

from turnchart.runtime import Runtime

TOOLS = """
You have access to the following tools:
<tools>{}</tools>

To call tools, answer in exactly this form, and with no other text:
<tool_call>[{{"name": "tool_name", "arguments": {{"argument": "value"}}}}]</tool_call>"""


def play(client, steps, message):
    now = [datetime(2026, 3, 2, 10, tzinfo=UTC)]
    with Runtime.open(":memory:", timezone="UTC", policy={"locale": "en"}, clock=lambda: now[0]) as runtime:
        runtime.machine("negotiation", "me", "a").send("open", steps[0]["data"])
        raising = runtime.turn("me")
        opener = [each.text for each in raising.finish() if each.type == "say"][-1]
        raising.delivered()
        now[0] += timedelta(minutes=1)
        turn = runtime.turn("me", text=message["user"])
        chat = [
            {"role": "system", "content": turn.prompt + TOOLS.format(json.dumps(turn.tools, ensure_ascii=False))},
            {"role": "assistant", "content": opener},
            {"role": "user", "content": message["user"]},
        ]
        answer = client.chat.completions.create(model="local", messages=chat, temperature=0, max_tokens=20)
        text = answer.choices[0].message.content
        # The name alone counts as a call, which is kinder than any real host.
        called = [name for name in re.findall(r'"name":\s*"(\w+)"', text) if turn.call(name).accepted]
        turn.finish()
        turn.delivered()
        now[0] += timedelta(days=3)
        runtime.tick()
        effects = [effect["type"] for entry in runtime.store.log("me") for effect in entry.effects]
    seen = {"called": called, "plan_changed": "update_plan" in effects, "prompt_tokens": answer.usage.prompt_tokens}
    return {"user": message["user"], "means": message["means"][:1], **seen, "text": text}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversation", type=argparse.FileType(encoding="utf-8"))
    parser.add_argument("base_url")
    parser.add_argument("--every", type=int, default=1)
    given = parser.parse_args()
    lines = [json.loads(line) for line in given.conversation]
    client = OpenAI(base_url=given.base_url, api_key="none", timeout=7200, max_retries=0)
    for message in [each for each in lines if "user" in each][:: given.every]:
        print(json.dumps(play(client, [each for each in lines if "event" in each], message)), flush=True)
