from browsing import open_view, pick, settle, visiting
from playwright.sync_api import expect


def test_a_transition_shows_its_guards_rule_timer_and_both_wordings(page):
    open_view(page, "Review", "checkin")
    pick(page, '.tc-row[data-edges~="idle>start>asking"]')
    for words in ("Not in quiet hours", "C1", "fires after 12h", "One word will do.", "今天过得怎么样"):
        expect(page.locator(".inspector")).to_contain_text(words)


def test_a_state_is_picked_by_keyboard_and_shows_its_timers_and_refusals(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="State following").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".inspector h2")).to_have_text("following")
    expect(page.locator("section:has(h3:text('Timers'))")).to_contain_text("no_reply")
    expect(page.locator("section:has(h3:text('Refused here'))")).to_contain_text("unmute")
    page.keyboard.press("Escape")
    expect(page.locator(".inspector h2")).to_have_text("checkin")


def test_a_rule_lights_its_transitions_and_no_others(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="C5", exact=True).click()
    lit = page.locator(".tc-row.picked").evaluate_all("rows => rows.map(row => row.dataset.edges)")
    assert lit == ["talking>no_reply>idle", "talking>no_reply>idle#2"]


def test_a_rule_shows_its_sentence_opens_its_picture_and_stays_picked(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="C7", exact=True).click()
    expect(page.get_by_label("Picture")).to_have_value("stopping")
    pick(page, "[data-state=muted]")
    page.get_by_role("button", name="States × events").click()
    page.reload()
    expect(page.locator(".picked-rule")).to_contain_text("check-ins pause for 72h")
    expect(page.locator("td.picked").first).to_be_visible()


def test_a_picture_that_leaves_something_out_says_so_in_every_view(page):
    for view in ("Review", "Simulate", "Usage"):
        open_view(page, view, "note")
        expect(page.locator(".diagram .caveats")).to_contain_text("A summary")


def test_arrow_keys_move_in_the_table(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="States × events").click()
    page.get_by_role("button", name="start in idle").focus()
    for key in ("ArrowRight", "ArrowDown", "ArrowDown", "ArrowUp", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".inspector h2").first).to_have_text("prompt in idle")
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("button", name="start in idle")).to_be_focused()
    expect(page.locator(".matrix [tabindex='0']")).to_have_count(1)


def test_the_map_leads_to_a_chart(page):
    page.get_by_role("button", name="Map").click()
    expect(page.locator(".layer")).to_contain_text("prompt")
    pick(page, "[data-state=outreach]")
    expect(page.locator(".inspector h2")).to_have_text("outreach")


def test_reload_and_back_keep_the_place_the_language_and_the_theme(page):
    open_view(page, "Review", "checkin")
    pick(page, "[data-state=asking]")
    page.get_by_role("button", name="Switch between light and dark").click()
    open_view(page, "Simulate", "outreach")
    page.get_by_role("button", name="中文").click()
    page.go_back()
    page.go_back()
    page.reload()
    expect(page.locator(".inspector h2")).to_have_text("已发问")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")


def test_every_view_fits_a_laptop_at_150_percent(browser, url):
    outside = """[...document.querySelectorAll("#top > *, .bar > .tools, .bottom-bar, aside, .composer")]
        .filter(part => part.getBoundingClientRect().right > 854 || part.getBoundingClientRect().bottom > 481).length"""
    with visiting(browser, url, viewport={"width": 853, "height": 480}) as page:
        for view in ("Review", "Simulate", "Replay", "Usage"):
            open_view(page, view, "checkin")
            canvas = page.locator(".surface").bounding_box()
            assert page.evaluate(outside) == 0 and canvas["width"] > 380 and canvas["height"] > 200, view


def test_the_table_says_why_an_event_is_refused(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="States × events").click()
    page.get_by_role("button", name="start in muted: Refused").click()
    expect(page.locator(".inspector")).to_contain_text("The user has muted check-ins")


def test_dragging_pans_without_picking_and_keys_zoom(page):
    open_view(page, "Review", "checkin")
    idle = page.locator("[data-state=idle]")
    before = idle.bounding_box()
    idle.hover()
    page.mouse.down()
    page.mouse.move(before["x"] + before["width"] / 2 + 50, before["y"] + before["height"] / 2, steps=4)
    page.mouse.up()
    assert 45 < idle.bounding_box()["x"] - before["x"] < 55
    expect(page.locator(".inspector h2")).to_have_text("checkin")
    page.keyboard.press("+")
    assert idle.bounding_box()["width"] > 1.2 * before["width"]
    page.keyboard.press("0")
    expect(page.locator("[data-state=closing]")).to_be_in_viewport()


def test_every_transition_state_and_rule_of_every_chart_can_be_inspected(page):
    charts = page.locator("[data-chart]").evaluate_all("tabs => tabs.map(tab => tab.dataset.chart)")
    assert sorted(charts) == [
        "checkin",
        "laundry",
        "negotiation",
        "note",
        "outreach",
        "recall_schedule",
        "weekly_review",
    ]
    for chart in charts:
        open_view(page, "Review", chart)
        page.get_by_role("button", name="Diagram", exact=True).click()
        if page.get_by_label("Picture").count():
            page.get_by_label("Picture").select_option("all")
        settle(page)
        texts = page.locator(".tc-row[data-edges], [data-state], .chip").evaluate_all(
            """parts => parts.map(part => {
                part.dispatchEvent(new MouseEvent("click", {bubbles: true}));
                return document.querySelector(".inspector").textContent;
            })"""
        )
        assert len(set(texts)) >= 8
        assert not [text for text in texts if "undefined" in text or "[object" in text]
        for mode in ("States × events", "Wording"):
            page.get_by_role("button", name=mode).click()
            is_silent = (chart, mode) == ("recall_schedule", "Wording")
            expect(page.locator(".sheet .empty" if is_silent else ".sheet table")).to_be_visible()


def test_the_page_turns_chinese_and_keeps_what_was_picked(page):
    open_view(page, "Review", "checkin")
    pick(page, "[data-state=asking]")
    page.get_by_role("button", name="中文").click()
    expect(page.locator(".layer svg")).to_have_attribute("lang", "zh")
    expect(page.locator(".tc-state.picked")).to_have_attribute("data-state", "asking")
    expect(page.locator(".views a").first).to_have_text("审阅")
    expect(page.locator(".legend")).to_contain_text("定时器")


def test_the_page_and_its_pictures_follow_a_dark_system(browser, url):
    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{style}")
        return max(map(int, colour[4:-1].split(",")))

    with visiting(browser, url, color_scheme="dark") as page:
        settle(page)
        assert brightness("body", "backgroundColor") < 60 < 200 < brightness(".tc-state text", "fill")
        page.get_by_role("button", name="Switch between light and dark").click()
        assert brightness(".tc-state text", "fill") < 60 < 200 < brightness("body", "backgroundColor")
