from browsing import open_view, pick, visiting
from playwright.sync_api import expect


def test_a_transition_shows_its_guards_rule_timer_and_both_wordings(page):
    open_view(page, "Review", "checkin")
    pick(page, '.tc-row[data-edges~="idle>start>asking"]')
    for words in ("Not in quiet hours", "C1", "No reply for 12h", "One word will do.", "今天过得怎么样"):
        expect(page.locator(".inspector")).to_contain_text(words)


def test_a_state_is_picked_by_keyboard_and_shows_its_timers_and_refusals(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="State following").focus()
    page.keyboard.press("Enter")
    expect(page.locator(".inspector h2")).to_have_text("following")
    expect(page.locator("section:has(h3:text('Timers'))")).to_contain_text("no_reply")
    expect(page.locator("section:has(h3:text('Refused here'))")).to_contain_text("mood")
    page.keyboard.press("Escape")
    expect(page.locator(".inspector h2")).to_have_text("checkin")


def test_a_rule_lights_its_transitions_and_no_others(page):
    open_view(page, "Review", "checkin")
    page.get_by_role("button", name="C5", exact=True).click()
    lit = page.locator(".tc-row.picked").evaluate_all("rows => rows.map(row => row.dataset.edges)")
    assert lit == ["talking>no_reply>idle"]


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
    assert sorted(charts) == ["checkin", "laundry", "negotiation", "note", "outreach", "weekly_review"]
    for chart in charts:
        open_view(page, "Review", chart)
        page.get_by_role("button", name="Diagram", exact=True).click()
        if page.get_by_label("Picture").count():
            page.get_by_label("Picture").select_option("all")
            page.wait_for_selector(".diagram[aria-busy=false]")
        texts = page.locator(".tc-row[data-edges], [data-state], .chip").evaluate_all(
            """parts => parts.map(part => {
                part.dispatchEvent(new MouseEvent("click", {bubbles: true}));
                return document.querySelector(".inspector").textContent;
            })"""
        )
        assert len(set(texts)) > 8
        assert not [text for text in texts if "undefined" in text or "[object" in text]
        for mode in ("States × events", "Wording"):
            page.get_by_role("button", name=mode).click()
            expect(page.locator(".sheet table")).to_be_visible()


def test_the_labels_turn_chinese_and_keep_what_was_picked(page):
    open_view(page, "Review", "checkin")
    pick(page, "[data-state=asking]")
    page.get_by_role("button", name="Chinese labels").click()
    expect(page.locator(".layer svg")).to_have_attribute("lang", "zh")
    expect(page.locator(".tc-state.picked")).to_have_attribute("data-state", "asking")


def test_the_page_and_its_pictures_follow_a_dark_system(browser, url):
    def brightness(selector, style):
        colour = page.locator(selector).first.evaluate(f"element => getComputedStyle(element).{style}")
        return max(map(int, colour[4:-1].split(",")))

    with visiting(browser, url, color_scheme="dark") as page:
        assert brightness("body", "backgroundColor") < 60 < 200 < brightness(".tc-state text", "fill")
        page.get_by_role("button", name="Switch between light and dark").click()
        assert brightness(".tc-state text", "fill") < 60 < 200 < brightness("body", "backgroundColor")
