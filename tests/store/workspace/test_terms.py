import pytest

from turnchart.store.workspace import plan, terms
from turnchart.store.workspace.errors import FileError
from turnchart.store.workspace.intervention import read_intervention
from turnchart.store.workspace.textfile import TextFile

MACROS = "Protein 100g · Carbs 180g · Fat 55g"
TABLE = "| Nutrient | Range | Middle |\n|---|---|---|\n| Protein | 80–110 g | 95 g |\n| Fat | 40–55 g | 48 g |\n"


def saved(text):
    return TextFile.decode("PLAN.md", text.encode())


def proposal(*items):
    head = "<!-- intervention kind=plan-change at=2026-03-03 -->\n## Summary\nA tweak.\n## Changes\n"
    return read_intervention(saved(head + "".join(f"- {item}\n" for item in items)))


def agreed(text, *items):
    """The plan afterwards, having checked that it holds the values shown and that they can be taken back."""
    spelt = terms.spell_out(proposal(*items), saved(text), {}, {})
    changes = {change.field: change.new for change in spelt.changes}
    done = plan.apply(saved(text), changes, [change.field for change in spelt.changes if change.added])
    after, previous = saved(done.text), plan.values(saved(text), changes)
    assert plan.values(after, changes) == changes
    assert terms.spell_out(proposal(*items), after, previous, changes) == spelt
    assert plan.revert(after, previous, changes)[0].text == text
    return after.text


@pytest.mark.parametrize(
    ("before", "item", "after"),
    [
        (MACROS, "Protein 100g -> Protein 115g", "Protein 115g · Carbs 180g · Fat 55g"),
        (MACROS, "carbs 180 g → 160g", "Protein 100g · Carbs 160g · Fat 55g"),
        (MACROS, "55g → Fat 50g", "Protein 100g · Carbs 180g · Fat 50g"),
        (MACROS, "Protein 90g → Protein 100g", MACROS),
        (MACROS, "Fat 55g → Protein 90g · Carbs 180g · Fat 50g", "Protein 90g · Carbs 180g · Fat 50g"),
        (MACROS, "raise from 100g to 115g", "Protein 115g · Carbs 180g · Fat 55g"),
        ("Protein **100g** · Fat **55g**", "Protein 100g → Protein 115g", "**Protein 115g** · Fat **55g**"),
        ("1,400 大卡（含加餐）", "1400 → 1,500", "1,500 大卡（含加餐）"),
        ("1,400 大卡左右", "1,400 → 1,500 大卡", "1,500 大卡左右"),
        ("1,400 大卡", "1,400 → 1,500 kcal", "1,500 kcal"),
        ("1,400 in all, 400 at lunch", "400 → 450", "1,400 in all, 450 at lunch"),
        ("80–110 g", "80-110 g → 95–120 g", "95–120 g"),
        ("steak, tea", "tea → water", "steak, water"),
        ("yogurt and nuts", "yogurt → yogurt and nuts", "yogurt and nuts"),
        ("7,500", "7,000 → 8,000", "8,000"),
        ("0 kcal", "0 kcal → -300 kcal", "-300 kcal"),
        ("1,400 大卡", "上调 100 大卡", "1,500 大卡"),
        ("约 1,400 大卡（含 2 次加餐）", "减少100", "约 1,300 大卡（含 2 次加餐）"),
        ("1,400 大卡", "从 1,400 大卡调到 1,500 大卡", "1,500 大卡"),
        ("1,400 大卡", "由1400上调至1500", "1500 大卡"),
        ("1,400 大卡", "调整为 1,500", "1,500 大卡"),
        ("1,400 大卡", "1,400 大卡 → 上调 100 大卡", "1,500 大卡"),
        ("1,400 大卡", "1,400 大卡调到 1,500 大卡", "1,500 大卡"),
        ("1,400 大卡", "上调约 100 大卡", "1,500 大卡"),
        ("7,000 步", "7,000 步 → 8,000 步，每周增加 500", "8,000 步，每周增加 500"),
        ("~1,400 kcal (±50)", "1,400 kcal → 1,500 kcal (±80)", "~1,500 kcal (±80)"),
        ("米饭", "改成糙米", "糙米"),
        ("7,000 步", "多走 1000 步", "8,000 步"),
        ("1400 kcal/day", "raise by 100 kcal", "1500 kcal/day"),
        ("1400 kcal", "+100", "1500 kcal"),
        ("1400 kcal", "100 kcal less", "1300 kcal"),
        ("1400 kcal", "From 1400 to 1500", "1500 kcal"),
        ("2.0 L", "increase by 0.5 L.", "2.5 L"),
        ("1,400 kcal", "lower to 1,300 kcal", "1,300 kcal"),
    ],
)
def test_the_whole_new_value_is_worked_out(before, item, after):
    assert agreed(f"- Goal: {before}\n", f"Goal: {item}") == f"- Goal: {after}\n"


@pytest.mark.parametrize(
    ("before", "value"),
    [
        ("upper body", "lower body"),
        ("3 sets upper body", "3 sets lower body"),
        ("6 杯", "不少于 8 杯，加餐后喝"),
        ("1 cup", "up to 2 cups"),
        ("6 glasses", "8 glasses or more"),
        ("6 杯", "至少 8 杯"),
        ("随意", "减少油炸"),
        ("牛奶", "牛奶加 1 个鸡蛋"),
        ("1,400 大卡", "1,500 大卡（上调 100）"),
        ("10:00–20:00", "from 10:00 to 18:00"),
        ("add 2 kg a week", "add 1 kg a week"),
        ("-300 kcal", "-400 kcal"),
    ],
)
def test_a_value_that_resembles_an_instruction_is_written(before, value):
    assert agreed(f"- Goal: {before}\n", f"Goal: {value}") == f"- Goal: {value}\n"


@pytest.mark.parametrize(
    ("before", "item"),
    [
        *(("1,400 kcal", item) for item in ("unchanged", "raise by 10%", "reduce a bit", "cut by 2,000", "+5 g")),
        *(("1,400 大卡", item) for item in ("不变", "适当上调", "减半", "在现有基础上增加一些", "从 1,200 调到 1,500")),
        *(("1,400 kcal", item) for item in ("an extra 100 kcal", "1,400 to 1,500", "stay the same for now", "TBD")),
        *(("1,400 大卡", item) for item in ("在原来基础上加 100 大卡", "比现在少 100", "先不改")),
        *((MACROS, item) for item in ("increase protein by 15g", "protein from 100g to 115g", "more protein")),
        (MACROS, "raise by 10g"),
        (MACROS, "raise to 115g"),
        (MACROS, "Protein 115g, the rest unchanged"),
        ("80–110 g", "raise by 10 g"),
        ("1.400 kcal", "raise by 100"),
        ("23:00", "提前 30 分钟"),
        ("23:00", "30 minutes earlier"),
    ],
)
def test_any_other_instruction_is_prose(before, item):
    spelt = terms.spell_out(proposal(f"Goal: {item}"), saved(f"- Goal: {before}\n"), {}, {})
    assert (spelt.changes, spelt.prose) == ((), f"- Goal: {item}")


def test_an_instruction_from_a_model_is_not_written_either():
    with pytest.raises(FileError, match="line 1: 'raise by 100' is an instruction, not a value for 'Goal'"):
        plan.apply(saved("- Goal: 1,400\n"), {"Goal": "raise by 100"})


@pytest.mark.parametrize("same", ["unchanged", "保持不变", "维持 2 L 不变", "2 L (no change)", "keep at 2 L", "same"])
def test_an_unchanged_field_is_left_out(same):
    assert agreed("- Steps: 7\n- Water: 2 L\n", "Steps: 8", f"Water: {same}") == "- Steps: 8\n- Water: 2 L\n"


@pytest.mark.parametrize(
    ("items", "message"),
    [
        (["Macros: Protein 90g → Protein 115g"], "line 1: 'Macros' does not say 'Protein 90g'"),
        (["Meals: 400 → 450"], "line 2: 'Meals' says '400' more than once"),
        (["Meals: 3", "Macros: raise a bit"], "line 1: 'raise a bit' gives no certain value for 'Macros'"),
        (["Macro: raise by 5"], "no field 'Macro' .the nearest is 'Macros'"),
        (["Protein: 95 g → 100 g"], "the nearest is 'Protein / Range', on line 6"),
        (["Protein / Range: low end 80 → 90"], "does not say 'low end 80'"),
        (["Range: 1"], "no field 'Range'"),
    ],
)
def test_a_change_that_does_not_fit_says_why(items, message):
    with pytest.raises(FileError, match=message):
        agreed(f"- Macros: {MACROS}\n- Meals: lunch 400, dinner 400\n\n{TABLE}", *items)


def test_cells_of_one_row_change_together_and_are_shown_with_their_row():
    items = "Protein / Range: 80–110 g → 100–120 g", "Daily / protein / Middle: raise by 15 g"
    text = f"## Daily\n{TABLE}"
    assert agreed(text, *items) == text.replace("80–110", "100–120").replace("95 g", "110 g")
    spelt = terms.spell_out(proposal(*items), saved(text), {}, {})
    assert [change.field for change in spelt.changes] == ["Protein/Range", "Daily / protein/Middle"]
    assert agreed("| 项 | 范围 |\n|-|-|\n| 脂肪 | 40 g |\n", "脂肪／范围：45 g").endswith("| 脂肪 | 45 g |\n")


def test_a_section_is_named_by_whole_words_from_its_start():
    text = "### 🟢 Phase 1: settle\n- Goal: 11\n### Phase 10 (later)\n- Goal: 22\n- Rest: 1\n"
    text += "### 第二阶段：保持\n- Goal: 33\n"
    assert agreed(text, "Phase 1 / Goal: 5", "第二阶段 / Goal: 6") == text.replace("11", "5").replace("33", "6")
    assert agreed(text, "add Phase 1 / Tea: 2") == text.replace("11\n", "11\n- Tea: 2\n")
    for item, message in [
        ("Phase / Goal: 5", "lines 2, 4"),
        ("Phase 1 / Rest: 5", "no field"),
        ("add Phase / A: 1", " or "),
    ]:
        with pytest.raises(FileError, match=message):
            agreed(text, item)


def test_a_whole_heading_goes_before_one_that_it_starts():
    text = "## Dinner\n- Rice: 1\n## Dinner out\n- Rice: 2\n"
    assert agreed(text, "Dinner / Rice: 3") == text.replace("1", "3")


@pytest.mark.parametrize(
    ("start", "added", "end"),
    [
        ("• Steps: 7\n", "• Tea: 2\n", "\n> Note: go gently.\n"),
        ("• Steps: 7\n", "• Tea: 2\n", "\nUpdated: March\n> - Tip: rest\n"),
        ("# Plan\n- Walk daily\n", "- Tea: 2\n", "\n> Note: go gently.\n"),
        ("- Steps: 7\n", "- Tea: 2\n", f"\n{TABLE}"),
    ],
)
def test_an_added_field_joins_the_list(start, added, end):
    assert agreed(start + end, "add Tea: 2") == start + added + end


@pytest.mark.parametrize("item", ["180g → 160g", "lower from 180g to 160g"])
def test_the_value_before_is_known_for_a_change_made_already(item):
    after = saved(f"- Macros: {MACROS.replace('180', '160')}\n- Steps: 8,000\n")
    before = terms.values_before(proposal(f"Macros: {item}", "Steps: raise by 1,000"), after)
    assert before == {"Macros": MACROS, "Steps": "7,000"}


@pytest.mark.parametrize(
    ("before", "item"),
    [
        ("1,900-2,000 kcal a day", "2,000 -> 1,800"),
        ("80 g – 110 g", "80 g -> 120 g"),
        ("7 to 8 hours", "from 8 to 6.5"),
        ("1400到1500大卡", "1400 → 1600"),
        ("06:00~07:00", "06:00 → 07:30"),
        ("Protein **80–110 g** · Fat 55g", "110 g → 70 g"),
    ],
)
def test_one_end_of_a_range_is_not_written_past_the_other(before, item):
    with pytest.raises(FileError, match="ends before it starts"):
        terms.spell_out(proposal(f"Goal: {item}"), saved(f"- Goal: {before}\n"), {}, {})


@pytest.mark.parametrize(
    ("before", "item", "after"),
    [
        ("1,900-2,000 kcal", "2,000 -> 1,950", "1,900-1,950 kcal"),
        ("22:00–23:30", "23:30 → 00:30", "22:00–00:30"),
        ("reps 8-10", "8-10 → 12-10-8", "reps 12-10-8"),
        ("100g, see [the guide](https://example.org/a)", "100g → 115g", "115g, see [the guide](https://example.org/a)"),
    ],
)
def test_a_sound_range_and_the_plans_own_link_are_written(before, item, after):
    assert agreed(f"- Goal: {before}\n", f"Goal: {item}") == f"- Goal: {after}\n"


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("| Food | Grams | kcal |\n|---|---|---|\n| Rice, cooked | 200 | 260 |\n", "Rice, cooked / Grams: 200 -> 150"),
        ("| Food | Grams | kcal |\n|---|---|---|\n| Rice, cooked | 200 | 260 |\n", "Rice, cooked / Grams: 150"),
        ("| 食物 | 克 |\n|---|---|\n| 米饭，熟 | 200 |\n", "米饭，熟：200 → 150"),
    ],
)
def test_a_name_may_hold_a_comma(text, item):
    assert agreed(text, item) == text.replace("200", "150")


def test_a_sentence_with_a_comma_before_its_colon_is_prose():
    spelt = terms.spell_out(proposal("She is hungry, so raise it: 200 -> 250"), saved("- Rice: 200\n"), {}, {})
    assert spelt.changes == () and "She is hungry" in spelt.prose


@pytest.mark.parametrize(
    ("items", "follows"),
    [
        (["add Afternoon snack: one pear"], "- Evening snack: none"),
        (["add Cycling: 20 minutes"], "- Walk: 30 minutes"),
        (["Walk: 40 minutes", "add Stretch: daily"], "- Walk: 40 minutes"),
        (["add Water: two litres"], "- Evening snack: none"),
    ],
)
def test_an_added_field_joins_related_fields(items, follows):
    text = (
        "## Food\n- Energy: 1,900 kcal\n- Evening snack: none\n\n## Exercise\n- Walk: 30 minutes\n\n"
        "## Each week\n- Monday: weigh in\n\n## To do\n- [x] Buy: 2 scales\n- [ ] Snack box: 20 minutes\n"
    )
    lines = agreed(text, *items).splitlines()
    assert lines[lines.index(follows) + 1] == "- " + items[-1].removeprefix("add ")
