"""A whole message, with its history stored, through `Agent`, Burr and LangGraph. The model costs nothing.

uv run --with-requirements benchmarks/peers.txt benchmarks/message_peers.py [--messages 100]

Each system stores the message, has the model read it, takes one step of a check-in, has the model write from the last
20 messages, stores the reply durably and sends it. The peers get the lightest form that does so. They have one fixed
prompt, and do not look for repeats, bursts, timers, plain words or consent, nor store that a reply went out.
"""

import argparse
import random
import sqlite3
import statistics
import tempfile
from collections import defaultdict
from datetime import timedelta
from functools import partial
from itertools import count, cycle, islice
from operator import add
from pathlib import Path
from typing import Annotated, TypedDict

from contenders import advance, durable
from measuring import MORNING, ZONE, cpu_ms, print_machine

from turnchart.runtime import Agent, Runtime, ScriptedModel

SUBJECTS = [f"s{number}" for number in range(10)]
DAY = {
    "Had noodles, and now I have a minute": ("start", {}, "asking"),
    "A bit worn down, all told": ("mood", {"word": "worn down", "valence": "negative"}, "following"),
    "The deadline moved again": ("share", {"text": "The deadline moved again"}, "idle"),
    "Anyway, I bought a lamp": (None, {}, "idle"),
}
"""Each message of a day, with the event and data that it means, and the state that it must lead to."""
HISTORY = 20


def write(messages):
    return "I hear you."


def step(stage, history):
    """Return the next stage, and the reply."""
    event, data, _ = DAY[history[-1]["content"]]
    return advance(stage, event, data).get("stage", stage), {"role": "assistant", "content": write(history[-HISTORY:])}


def turnchart(path, clock, send):
    def means(text):
        event, data, _ = DAY[text]
        return [(f"checkin_{event}", data)] if event else []

    runtime = Runtime.open(path, timezone=ZONE, policy={"locale": "en"}, clock=clock)
    agent = Agent(runtime, ScriptedModel(means, write), send)
    return (
        lambda subject, text, id: agent.handle(subject, text, id=id),
        lambda subject: (runtime.machine("checkin", subject).state, len(runtime.conversation(subject))),
    )


def burr(path, _clock, send):
    from burr.core import ApplicationBuilder, action
    from burr.core.graph import GraphBuilder
    from burr.core.persistence import SQLitePersister

    persister = SQLitePersister(path, connection=durable(sqlite3.connect(path)))
    persister.initialize()

    @action(reads=["history"], writes=["history"])
    def hear(state, text: str):
        return state.append(history={"role": "user", "content": text})

    @action(reads=["stage", "history"], writes=["stage", "history"])
    def answer(state):
        stage, reply = step(state["stage"], state["history"])
        return state.update(stage=stage).append(history=reply)

    graph = GraphBuilder().with_actions(hear, answer).with_transitions(("hear", "answer"), ("answer", "hear")).build()

    def load(subject):
        idle = {"stage": "idle", "history": []}
        return (
            ApplicationBuilder()
            .with_graph(graph)
            .initialize_from(persister, resume_at_next_action=True, default_state=idle, default_entrypoint="hear")
            .with_state_persister(persister)
            .with_identifiers(app_id=subject)
            .build()
        )

    def handle(subject, text, _id):
        send(subject, load(subject).run(halt_after=["answer"], inputs={"text": text})[2]["history"][-1]["content"])

    return handle, lambda subject: ((state := load(subject).state)["stage"], len(state["history"]))


def langgraph(path, _clock, send, *, as_messages):
    """`as_messages` keeps the history as its guides do, in LangChain's message objects. Otherwise it is plain data."""
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph, add_messages

    class State(TypedDict, total=False):
        stage: str
        history: Annotated[list, add_messages if as_messages else add]

    def answer(state):
        recent = state["history"][-HISTORY:]
        history = [{"role": each.type, "content": each.content} for each in recent] if as_messages else recent
        stage, reply = step(state.get("stage", "idle"), history)
        return {"stage": stage, "history": [reply]}

    saver = SqliteSaver(durable(sqlite3.connect(path, check_same_thread=False)))
    builder = StateGraph(State).add_node(answer).add_edge(START, "answer").add_edge("answer", END)
    graph = builder.compile(checkpointer=saver)

    def handle(subject, text, _id):
        said = {"history": [{"role": "user", "content": text}]}
        reply = graph.invoke(said, {"configurable": {"thread_id": subject}}, durability="sync")["history"][-1]
        send(subject, reply.content if as_messages else reply["content"])

    def look(subject):
        state = graph.get_state({"configurable": {"thread_id": subject}}).values
        return state["stage"], len(state["history"])

    return handle, look


SYSTEMS = {
    "turnchart": turnchart,
    "burr": burr,
    "langgraph": partial(langgraph, as_messages=True),
    "langgraph, plain history": partial(langgraph, as_messages=False),
}


def run(folder, total):
    now, sent, times, ids = MORNING, [], defaultdict(list), count()
    paths = {name: folder / f"{number}.db" for number, name in enumerate(SYSTEMS)}
    systems = {name: SYSTEMS[name](str(paths[name]), lambda: now, lambda _, text: sent.append(text)) for name in paths}
    for number, text in enumerate(islice(cycle(DAY), total)):
        now = MORNING + timedelta(days=number // len(DAY), minutes=number % len(DAY))
        for name in random.Random(number).sample(list(systems), len(systems)):
            handle, look = systems[name]
            sent.clear()
            times[name].append(statistics.median(cpu_ms(handle, each, text, str(next(ids))) for each in SUBJECTS))
            state, stored = look(SUBJECTS[-1])
            assert (state, len(sent) >= len(SUBJECTS), stored >= 2 * (number + 1)) == (DAY[text][2], True, True), name

    span = 3 * len(DAY)
    print(
        f"| system | CPU ms, messages {span + 1} to {2 * span} | CPU ms, the last {span} of {total} | bytes a message |"
    )
    print("|---|---|---|---|")
    for name in SYSTEMS:
        with sqlite3.connect(paths[name]) as db:
            (size,) = db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()
        early, late = statistics.mean(times[name][span : 2 * span]), statistics.mean(times[name][-span:])
        print(f"| {name} | {early:.2f} | {late:.2f} | {size / total / len(SUBJECTS):,.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100, help="how many each subject writes")
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args().messages)
