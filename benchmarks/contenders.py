"""The same check-in on each system. Each `send` loads a subject's state, takes one step, and commits it durably.

The peers get the lightest form that does so: they set no timer and keep nothing for a weekly review.
"""

import json
import os
import sqlite3
from functools import partial
from typing import TypedDict

from bare_chart import BareCheckIn
from measuring import open_runtime

os.environ |= {"BURR_TELEMETRY_ENABLED": "false", "LANGSMITH_TRACING": "false", "LANGCHAIN_TRACING_V2": "false"}

IDLE = {"stage": "idle", "word": "", "text": "", "reply": ""}


def advance(stage, event, data):
    """The changes that an event makes."""
    match stage, event:
        case "idle", "start":
            return {"stage": "asking", "reply": "今天过得怎么样？"}
        case "asking", "mood":
            return {"stage": "following", "word": data["word"], "reply": "是发生了什么事吗？"}
        case "following", "share":
            return {"stage": "idle", "text": data["text"], "reply": "谢谢你告诉我。"}
    return {}


def durable(connection):
    assert connection.execute("PRAGMA journal_mode = WAL").fetchone() == ("wal",)
    connection.execute("PRAGMA synchronous = FULL")
    return connection


def floor(path):
    db = durable(sqlite3.connect(path, isolation_level=None))
    db.execute("CREATE TABLE states (subject TEXT PRIMARY KEY, body TEXT)")
    db.execute("CREATE TABLE events (subject TEXT, id TEXT, event TEXT, data TEXT)")

    def send(subject, event, data, id):
        db.execute("BEGIN IMMEDIATE")
        row = db.execute("SELECT body FROM states WHERE subject = ?", (subject,)).fetchone()
        state = json.loads(row[0]) if row else IDLE
        state = state | advance(state["stage"], event, data)
        db.execute("INSERT INTO events VALUES (?, ?, ?, ?)", (subject, id, event, json.dumps(data)))
        upsert = "INSERT INTO states VALUES (?, ?) ON CONFLICT (subject) DO UPDATE SET body = excluded.body"
        db.execute(upsert, (subject, json.dumps(state)))
        db.execute("COMMIT")
        return state["stage"]

    return send, db.close


def turnchart(path, machines=()):
    runtime = open_runtime(path, machines=machines)
    return (
        lambda subject, event, data, id: runtime.machine("checkin", subject).send(event, data, id=id).state,
        runtime.close,
    )


def burr(path):
    from burr.core import ApplicationBuilder, action
    from burr.core.graph import GraphBuilder
    from burr.core.persistence import SQLitePersister

    persister = SQLitePersister(path, connection=durable(sqlite3.connect(path)))
    persister.initialize()

    def step(name):
        @action(reads=["stage"], writes=["stage", "reply", *{"mood": ["word"], "share": ["text"]}.get(name, [])])
        def run(state, data: dict):
            return state.update(**advance(state["stage"], name, data))

        return run

    graph = (
        GraphBuilder()
        .with_actions(start=step("start"), mood=step("mood"), share=step("share"))
        .with_transitions(("start", "mood"), ("mood", "share"), ("share", "start"))
        .build()
    )

    def send(subject, event, data, id):
        application = (
            ApplicationBuilder()
            .with_graph(graph)
            .initialize_from(persister, resume_at_next_action=True, default_state=IDLE, default_entrypoint="start")
            .with_state_persister(persister)
            .with_identifiers(app_id=subject)
            .build()
        )
        return application.step(inputs={"data": data})[2]["stage"]

    return send, persister.cleanup


def langgraph(path, durability=None):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph

    class State(TypedDict, total=False):
        stage: str
        word: str
        text: str
        reply: str
        event: str
        data: dict

    db = durable(sqlite3.connect(path, check_same_thread=False))
    builder = StateGraph(State)
    builder.add_node("step", lambda state: advance(state.get("stage", "idle"), state["event"], state["data"]))
    graph = builder.add_edge(START, "step").add_edge("step", END).compile(checkpointer=SqliteSaver(db))

    def send(subject, event, data, id):
        config = {"configurable": {"thread_id": subject}}
        return graph.invoke({"event": event, "data": data}, config, durability=durability)["stage"]

    return send, db.close


def dbos(path):
    import sqlalchemy
    from dbos import DBOS, SetWorkflowID

    sqlalchemy.event.listen(sqlalchemy.Engine, "connect", lambda connection, _: durable(connection))
    DBOS(
        config={"name": "bench", "system_database_url": f"sqlite:///{path}", "enable_otlp": False, "log_level": "ERROR"}
    )

    @DBOS.workflow()
    def step(state, event, data):
        return state | advance(state["stage"], event, data)

    DBOS.launch()
    latest = {}

    def send(subject, event, data, id):
        # A workflow an event, named by the event's id. A subject's state is the result of its last one.
        state = DBOS.get_workflow_status(latest[subject]).output if subject in latest else IDLE
        latest[subject] = id
        with SetWorkflowID(id):
            return step(state, event, data)["stage"]

    return send, DBOS.destroy


CONTENDERS = {
    "floor": floor,
    "turnchart": turnchart,
    "turnchart-bare": partial(turnchart, machines=[BareCheckIn]),
    "burr": burr,
    "langgraph": langgraph,
    # Its cheapest mode that has committed by the time that it returns: one checkpoint a call.
    "langgraph-exit": partial(langgraph, durability="exit"),
    "dbos": dbos,
}
