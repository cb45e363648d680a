"""Charts in YAML: what they can say, and how a mistake in one is reported."""

import json
from datetime import UTC, datetime, timedelta

import jsonschema
import pytest
from statemachine.io import load

from turnchart import machines as tc
from turnchart.machines.core.retention import drop_old_words
from turnchart.machines.errors import ChartError, InvalidChart, SnapshotError
from turnchart.machines.yaml_charts.document import SCHEMA
from turnchart.machines.yaml_charts.expressions import compile_expression
from turnchart.runtime import Runtime

TEN = datetime(2026, 3, 2, 10, tzinfo=UTC)
LAMP = """\
name: lamp
settings: {glow: 2h, most: 2}
data: {count: 0, who: "", lit_at: {type: datetime}}
events:
  yes: The user wants light.
  no: {description: The user wants none., fields: {who: {description: Who., optional: true}}}
states:
  off:
    transitions:
      - {event: yes, cond: count < most, target: on, set: {count: count + 1, lit_at: now}}
  on:
    enter: {say: lit}
    transitions:
      - {event: no, target: off, set: {who: event.who}}
      - {after: glow, target: off}
wording:
  en:
    lit: {text: "Number {count}.", options: [yes, no, on, 21:30]}
"""


def opened(*machines, **options):
    return Runtime.open(":memory:", **{"timezone": "UTC", "packs": (), "machines": machines} | options)


def changed(old, new):
    assert old in LAMP
    return LAMP.replace(old, new, 1)


def test_a_file_runs_like_any_chart_and_keeps_its_data(tmp_path):
    (path := tmp_path / "lamp.yaml").write_text(LAMP)

    def send(event, **data):
        with Runtime.open(tmp_path / "db", timezone="UTC", packs=(), machines=[str(path)]) as runtime:
            lamp = runtime.machine("lamp", "sam")
            return lamp.send(event, data, at=TEN), lamp.data, lamp.timers

    result, data, timers = send("yes")
    assert (result.effects[0].text, result.effects[0].options) == ("Number 1.", ["yes", "no", "on", "21:30"])
    assert (data.lit_at, timers) == (TEN, {"on_timeout": TEN + timedelta(hours=2)})
    assert send("no", who="{count}")[1].who == "{count}"
    send("yes")
    assert send("no")[1].who == ""
    assert send("yes")[0].reason == "it is not so that count < most"


def test_a_setting_can_be_changed_and_a_named_guard_gives_its_reason():
    text = (
        changed("count < most", "has_oil")
        + 'guards: {has_oil: {cond: count < most, text: oil, otherwise: "{most} only"}}'
    )
    with opened(tc.read_chart(text), policy={"settings": {"lamp": {"most": 0}}}) as runtime:
        assert runtime.machine("lamp", "sam").send("yes").reason == "0 only"


def test_it_may_name_only_the_declared_methods_of_the_registered_class():
    class Wiring:
        @tc.guard("the fuse holds")
        def fuse_holds(self):
            return True

        @tc.action("handoff:electrician")
        def call_out(self):
            self.hand_off("electrician")

        def undeclared(self):
            raise AssertionError

    text = changed("cond: count < most", "cond: fuse_holds, on: call_out")
    with opened(tc.read_chart(text, methods=Wiring)) as runtime:
        assert runtime.machine("lamp", "sam").send("yes").effects[0].to == "electrician"
    for refused, methods in ((text, None), (text.replace("call_out", "undeclared"), Wiring)):
        with pytest.raises(InvalidChart, match="line 10: unknown"):
            tc.read_chart(refused, methods=methods)


def test_regions_history_and_final_states():
    text = """
    name: radio
    events: {tune: Tune., mute: Mute., bin: {description: Bin it., from: host}}
    states:
      working:
        parallel: true
        transitions: [{event: bin, target: gone}]
        states:
          dial:
            states:
              playing:
                history: {last: shallow}
                transitions: [{event: mute, target: silent}]
                states: {news: {transitions: [{event: tune, target: music}]}, music: }
              silent: {transitions: [{event: mute, target: last}]}
          light: {states: {lit: }}
      gone: {final: true}
    """
    with opened(tc.read_chart(text)) as runtime:
        radio = runtime.machine("radio", "sam")
        assert [radio.send(each).state for each in ("tune", "mute", "mute", "bin")] == [
            "music",
            "silent",
            "music",
            "gone",
        ]


@pytest.mark.parametrize("value", ["\"'many'\"", "1.5", "now"])
def test_a_value_that_its_field_cannot_hold_is_not_stored(value):
    with opened(tc.read_chart(changed("count + 1", value))) as runtime:
        with pytest.raises(ChartError, match="`count` cannot hold"):
            runtime.machine("lamp", "sam").send("yes")
        assert runtime.machine("lamp", "sam").state == "off"


def test_two_timeouts_of_one_state_each_keep_their_wait():
    with opened(tc.read_chart(changed("- {after: glow", "- {after: 1h, say: lit}\n      - {after: glow"))) as runtime:
        lamp = runtime.machine("lamp", "sam")
        lamp.send("yes", at=TEN)
        assert sorted(lamp.timers.values()) == [TEN + timedelta(hours=1), TEN + timedelta(hours=2)]


def test_a_line_quotes_a_list_with_commas_and_a_moment_by_the_subjects_clock():
    text = changed("Number {count}.", "{rooms} at {lit_at}").replace("data: {", "data: {rooms: [hall, attic], ")
    with opened(tc.read_chart(text), timezone="Asia/Shanghai") as runtime:
        assert runtime.machine("lamp", "sam").send("yes", at=TEN).effects[0].text == "hall, attic at 2026-03-02 18:00"


@pytest.mark.parametrize("source", ["most / count", "len([0] * 99999999999)", "9 ** 9 ** 9 ** 9", "now > lit_at"])
def test_an_expression_that_fails_names_its_line(source):
    with opened(tc.read_chart(changed("count + 1", f'"{source}"'), "lamp.yaml")) as runtime:
        with pytest.raises(ChartError, match=r"lamp\.yaml, line 10: `.*` failed"):
            runtime.machine("lamp", "sam").send("yes")
        assert runtime.machine("lamp", "sam").state == "off"


def test_migrations_keep_a_stored_state_its_timer_and_its_data(tmp_path):
    def lamp_of(text):
        return Runtime.open(tmp_path / "db", timezone="UTC", packs=(), machines=[tc.read_chart(text)])

    with lamp_of(LAMP) as runtime:
        runtime.machine("lamp", "sam").send("yes", at=TEN)
    text = changed("  on:", "  bright:").replace("target: on", "target: bright").replace("count", "uses")
    text = text.replace(", lit_at: {type: datetime}", "").replace(", lit_at: now", "")
    text = text.replace("  no:", "  dark:").replace("event: no", "event: dark")
    with lamp_of(text) as runtime, pytest.raises(SnapshotError, match="add an entry to `migrations`"):
        runtime.machine("lamp", "sam").send("dark", at=TEN)
    text += """migrations:
    - {states: {on: bright}, events: {no: nay}, data: {count: uses}}
    - {events: {nay: dark}, data: {lit_at: null}}
    """
    with lamp_of(text) as runtime:
        lamp = runtime.machine("lamp", "sam")
        assert (lamp.state, lamp.data.uses, lamp.timers) == ("bright", 1, {"bright_timeout": TEN + timedelta(hours=2)})
        assert lamp.send("no", at=TEN).state == "off"


def test_data_that_expires_is_dropped_once_it_is_old():
    with opened(tc.read_chart(changed('who: ""', "who: {type: text, expires: true}"))) as runtime:
        lamp = runtime.machine("lamp", "sam")
        lamp.send("yes", at=TEN)
        lamp.send("no", {"who": "Tom"}, at=TEN)
        kept = [drop_old_words(lamp.data, TEN + timedelta(days=days), changed_at=TEN) for days in (-1, 1)]
    assert [(each.who, each.count) for each in kept] == [("Tom", 1), (None, 1)]


MISTAKES = [
    ("target: on,", "target: onn,", 10, "Did you mean 'on'"),
    ("target: on,", "taget: on,", 10, "Did you mean 'target'"),
    ("event: no,", "event: nope,", 14, "Declare it in `events`"),
    ("count < most", "count < mots", 10, "Did you mean 'most'"),
    ("count < most", "count <", 10, "is not an expression"),
    ("count < most", "daytme", 10, "Did you mean 'daytime'"),
    ("count < most", "count is most", 10, "compare with"),
    ("count < most", "who.__class__", 10, "unknown name"),
    ("count < most", "print(count)", 10, "unknown function"),
    ("event.who", "event.whom", 14, "Did you mean 'event.who'"),
    ("{who: event", "{whom: event", 14, "Declare it in `data`"),
    ("say: lit", "say: lid", 12, "Add it to `wording`"),
    ("say: lit", "on: send", 12, "unknown action"),
    ("{count}.", "{cuont}.", 18, "Did you mean 'count'"),
    ("{count}.", "{who.__class__}.", 18, "unknown placeholder"),
    ("{count}.", "{count.", 18, "expected '}'"),
    ("after: glow", "after: most", 15, "is not a duration"),
    ("after: glow", "after: glw", 15, "Did you mean 'glow'"),
    ("after: glow", "after: 2 eons", 15, "duration"),
    ("after: glow", "every: 0 25 * * *", 15, "cron schedule"),
    ("after: glow", "after: 5", 15, "must be text"),
    ("The user wants light.", "{description: Light, please.}", 5, "put quotes around"),
    ("  on:\n", "  off:\n", 11, "'off' is given twice"),
    ("  on:\n", "\ton:\n", 11, "Indent with spaces"),
    ("  on:\n", "  On:\n", 11, "lower case"),
    ("most: 2}", "most: 2", 2, "not valid YAML"),
    ("most: 2}", "most: 2, count: 1}", 2, "both a setting and data"),
    ("most: 2}", "most: !!python/name:os.getcwd ''}", 2, "no tag"),
    ("data:", "datamodel:", 3, "statemachine.io"),
    ("states:", "  spare: Unused.\nstates:", 7, "no transition handles"),
    ("wording:", "  limbo: {}\nwording:", 16, "unreachable"),
    ("wording:", "  yes: {}\nwording:", 16, "already a state or an event"),
    ("  on:\n", "  on:\n    form: {event: rate, fields: {watts: How many.}}\n", 12, "ask_watts"),
    ("wording:", "promises: [{text: x, when: yess, then: no}]\nwording:", 16, "Did you mean 'yes'"),
    ("  on:\n", "  on:\n    states: {initial: }\n", 12, "a name that a state itself uses"),
    ("states:", "  states: Unused.\nstates:", 8, "a name that Chart itself uses"),
    ("name: lamp\n", "", 1, "needs the key `name`"),
    ("name: lamp", "```yaml\nname: lamp", 1, "Remove the ``` lines"),
    ("name: lamp", "name:\u00a0lamp", 2, "no-break"),
    ("Number", "Num\ud800ber", 18, "control character"),
    ("count < most", "now - lit_at > 2h", 10, "name a setting"),
    ("The user wants light.", "{description: Light., answers: lid}", 5, "Did you mean 'lit'"),
    ("The user wants light.", '{description: Light., examples: ["{watts} please"]}', 5, "unknown field 'watts'"),
    ("  on:\n", "  on:\n    form: {event: tell, fields: {watts: How many.}}\n", 12, "a name that Chart itself uses"),
    ("{after: glow,", "{event: dim, after: 1h}\n      - {event: dim, after: glow,", 15, "two waits"),
    (LAMP, "", 1, "a chart must be keys with values"),
]


@pytest.mark.parametrize(("old", "new", "line", "fix"), MISTAKES, ids=[each[3] for each in MISTAKES])
def test_a_mistake_is_reported_at_its_line(old, new, line, fix):
    with pytest.raises(InvalidChart, match=f"^lamp.yaml, line {line}: ") as caught:
        tc.read_chart(changed(old, new), "lamp.yaml")
    assert caught.value.line == line and fix in caught.value.problem


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("#" * 200_001, "200,000 characters"),
        ("a: " + "[" * 40 + "]" * 40, "deeper"),
        ("a: " + "[" * 5000, "deeper"),
        ("a: &a [*a]", "deeper"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "20,000 values"),
    ],
    ids=["size", "depth", "great depth", "a circle", "aliases"],
)
def test_a_text_past_a_limit_is_refused(text, limit):
    with pytest.raises(InvalidChart, match=limit):
        tc.read_chart(text)


@pytest.mark.parametrize(
    ("source", "value"),
    [("len(x)", 3), ("2 in x", True), ("2 not in x", False), ("x[1:] + [x[0]]", [2, 3, 1]), ("max(x[-1], 7)", 7)],
)
def test_expressions_have_what_lists_need(source, value):
    assert compile_expression(source, ["x"])({"x": [1, 2, 3]}) == value


def test_a_guard_and_an_action_keep_their_source():
    chart = tc.read_chart(LAMP)
    sources = {getattr(each, "__source__", None) for each in vars(chart).values()}
    assert {"count < most", "count = count + 1; lit_at = now"} <= sources


def test_the_schema_is_one():
    jsonschema.Draft202012Validator.check_schema(json.loads(SCHEMA.read_text()))


def test_a_chart_from_statemachine_io_is_refused_alone_or_mixed_in():
    loaded = load("name: Lamp\nstates: {a: {initial: true, transitions: [{event: go, target: a}]}}", format="yaml")

    class Mixed(tc.Chart, loaded):
        machine = "mixed"

    for chart in (loaded, Mixed):
        with pytest.raises(InvalidChart, match="datamodel would be lost"):
            opened(chart)
