"""Answers to a reading, as a model that understood the message would give them."""

_IMPLIED = {
    "refuse": {"objection": True, "dislikes_plan": True},
    "hesitate": {"objection": True, "dislikes_plan": True},
    "undo_change_1": {"dislikes_plan": True},
    "counter": {"objection": True},
}


def choices(question):
    """The names that a question's schema allows."""
    shapes = [each["properties"]["did"] for each in question["anyOf"]] if "anyOf" in question else [question]
    return [name for shape in shapes for name in shape.get("enum", ())]


def answer(schema, **picks):
    """`answer(schema, negotiation="agree")`, or `checkin={"did": "mood", ...}`. The other questions get "nothing"."""
    names = [each["did"] if isinstance(each, dict) else each for each in picks.values()]
    implied = {"answers_plainly": True, "said_so_outright": "request" in picks}
    implied |= {q: a for name in names for q, a in _IMPLIED.get(name, {}).items()}
    assert picks.keys() <= schema["properties"].keys(), f"it asks only {list(schema['properties'])}"
    given = {}
    for name, question in schema["properties"].items():
        if question.get("type") == "boolean":
            given[name] = picks.get(name, implied.get(name, False))
        elif {"type": "null"} in question.get("anyOf", ()):
            given[name] = picks.get(name)
        else:
            pick = picks.get(name, "none")
            given[name] = (
                _filled(question, {"did": pick} if isinstance(pick, str) else pick) if "anyOf" in question else pick
            )
    return given


def _filled(question, pick):
    """The pick, with each field that it leaves out as empty as its schema allows."""
    shapes = [each["properties"] for each in question["anyOf"] if pick["did"] in each["properties"]["did"]["enum"]]
    empty = {"string": "", "boolean": False, "array": []}
    return {name: empty.get(each.get("type")) for shape in shapes for name, each in shape.items()} | pick
