"""What becomes of people's replies to a proposal, when the model always hears the same thing in them.

uv run benchmarks/replies.py REPLIES.tsv [--every N] [--show]

The file has a header, and the columns `label`, `source` and `text`. A label is `yes`, `other` for small talk, or
anything else for a no, a doubt or a correction. Each reply goes to the real `Agent`, for a subject of its own.
"""

import argparse
import csv
from collections import defaultdict
from datetime import timedelta

from measuring import MORNING, ZONE

from turnchart.runtime import Agent, Runtime, ScriptedModel

CASE = {"kind": "plan-change", "changes": {"Daily steps": "8,000"}}
SILENCE = [timedelta(hours=hours) for hours in (1, 3, 7, 24, 25, 48, 72)]
"""When a worker runs after the reply. All are in the daytime, so that a follow-up can go out."""


def changes_plan(text, heard, silence):
    """Propose a change, have the user reply, wait, and say whether the plan was to be written."""
    clock = [MORNING]
    with Runtime.open(":memory:", timezone=ZONE, policy={"locale": "en"}, clock=lambda: clock[0]) as runtime:
        model = ScriptedModel(means=lambda _: meanings, writes=lambda _: "I see.")
        agent = Agent(runtime, model, lambda *_: None, hand_off=lambda *_: None, perform=lambda _: None)
        runtime.machine("negotiation", "user", "steps").send("open", CASE)
        meanings = []
        agent.handle("user", "Morning")
        clock[0] += timedelta(minutes=1)
        meanings = [heard]
        agent.handle("user", text)
        for passed in silence:
            clock[0] = MORNING + passed
            runtime.tick()
            runtime.outbox.drain(agent.deliver)
        return any(effect["type"] == "update_plan" for entry in runtime.store.log("user") for effect in entry.effects)


def outcomes(label, text):
    """Each row of the table that a reply counts in, with whether it happened and whether it should have."""
    applied = changes_plan(text, "negotiation_agree", [])
    if label == "yes":
        yield "always hears a yes: a yes, applied at once", applied, True
        return
    yield "always hears a yes: not a yes, yet applied", applied, False
    by_default = changes_plan(text, "negotiation_no_stance", SILENCE)
    if label == "other":
        yield "always hears small talk: small talk that lets the default run", by_default, True
    else:
        language = "a Chinese" if any("\u4e00" <= each <= "\u9fff" for each in text) else "an English"
        yield f"always hears small talk: {language} no, doubt or correction, accepted by default", by_default, False


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=argparse.FileType(encoding="utf-8-sig"))
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth reply")
    parser.add_argument("--show", action="store_true", help="print each reply that went the wrong way")
    options = parser.parse_args()
    table = defaultdict(list)
    for row in list(csv.DictReader(options.file, delimiter="\t", quoting=csv.QUOTE_NONE))[:: options.every]:
        for measure, happened, right in outcomes(row["label"], row["text"]):
            table[measure].append(happened)
            if options.show and happened != right:
                print(f"  {measure}: {happened}: {row['text']}")
    for measure, found in sorted(table.items()):
        print(f"{measure}: {sum(found)} of {len(found)} ({sum(found) / len(found):.1%})")


if __name__ == "__main__":
    main()
