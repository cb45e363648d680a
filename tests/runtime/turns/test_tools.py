import enum
import re
from datetime import date, datetime

import attrs
import jsonschema
import pytest
from chatting import Chat, labels, names

from turnchart import machines as tc
from turnchart.runtime.conversation.schema import schema_of
from turnchart.runtime.conversation.tools import tools_of


class Size(enum.Enum):
    SMALL = "small"


@attrs.frozen
class Pot:
    size: Size


@tc.user_event("plant")
class Plant:
    """The user planted something, to be watered within {pause}."""

    pots: "list[Pot]" = attrs.field(factory=list)
    day: date | None = None
    at: datetime | None = None


@tc.user_event("water")
class Watered:
    """The user watered it."""

    litres: float = tc.about("How much.")


@tc.host_event("audit")
class Audit:
    """Not for models."""


class Garden(tc.Chart):
    """A plant that needs water."""

    machine = "garden"
    keyed = True
    accepts = (Plant, Watered, Audit)
    wording = {"en": {"thanks.text": "Thanks."}}
    bare = tc.State(initial=True)
    growing = tc.State()
    plant = bare.to(growing)
    water = tc.stay(growing, on="thank")
    audit = tc.stay(bare, growing)

    @tc.action("say:thanks")
    def thank(self):
        self.say("thanks")


@pytest.fixture
def chat():
    with Chat(machines=[Garden]) as chat:
        yield chat


def tool(turn, name):
    return next(each for each in turn.tools if each["name"] == name)


def test_every_tool_is_one_that_providers_take(chat):
    for each in tools_of(chat.runtime.registry).values():
        described = each.describe(chat.runtime.policy)
        jsonschema.Draft202012Validator.check_schema(described["parameters"])
        assert re.fullmatch(r"[\w-]{1,64}", described["name"], re.ASCII)
        assert len(described["description"]) > 15 and "{" not in described["description"]


def test_tools_follow_the_state_in_both_shapes(chat):
    turn = chat.turn()
    assert "checkin_mood" not in names(turn) and names(turn).count("crisis") == 1
    turn.call("checkin_start")
    turn = chat.turn()
    mood = tool(turn, "checkin_mood")
    assert "checkin_start" not in names(turn) and mood["parameters"]["required"] == ["word", "valence"]
    assert {"type": "function", "function": mood} in turn.openai_tools
    shaped = {"name": "checkin_mood", "description": mood["description"], "input_schema": mood["parameters"]}
    assert shaped in turn.anthropic_tools


def test_field_types_become_json_schema():
    properties = schema_of(Plant)["properties"]
    assert properties["pots"]["items"]["properties"] == {"size": {"type": "string", "enum": ["small"]}}
    assert (properties["day"]["format"], properties["at"]["format"]) == ("date", "date-time")


def test_a_users_own_keyed_chart_is_treated_alike(chat):
    turn = chat.turn()
    assert [name for name in names(turn) if name.startswith("garden")] == ["garden_plant"]
    assert tool(turn, "garden_plant")["description"].endswith("within 72h.")
    assert "'key' is required" in turn.call("garden_plant").reason
    assert all(turn.call("garden_plant", {"key": key, "day": None}).accepted for key in ("fern", "mint"))
    turn = chat.turn()
    assert tool(turn, "garden_water")["parameters"]["properties"]["key"]["enum"] == ["fern", "mint"]
    assert 'Under way: garden "fern" (growing). A plant that needs water.' in turn.prompt
    assert "one of ['fern', 'mint']" in turn.call("garden_water", {"litres": 1}).reason
    turn.call("garden_water", {"key": "mint", "litres": 1})
    assert labels(turn.finish()) == ["say:thanks"]
