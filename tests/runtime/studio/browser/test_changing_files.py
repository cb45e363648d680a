"""A designer's own chart in Spanish with no packs: editing it in the page, and in its files."""

import json
import re

import pytest
from browsing import open_view, pick, press, send, serving, settle, visiting
from histories import write
from playwright.sync_api import expect

CHART = """
import attrs
from turnchart import machines as tc

@tc.user_event("pedir")
class Pedir: ...
@tc.user_event("cancelar", rule="R2")
class Cancelar: ...
@tc.timer_event("tarde")
class Tarde:
    "Pasan {minutos} minutos."

@attrs.frozen
class Ajustes:
    minutos: int = 20

class Pedido(tc.Chart):
    machine, accepts, settings_type = "pedido", (Pedir, Cancelar, Tarde), Ajustes
    wording = {"es": {"hola.text": "Hola.\\n¿Qué desea?", "hola.brief": "Saluda."}}
    rules = {"es": {"R2": "Se cancela en {minutos} minutos."}}
    libre = tc.State(initial=True)

    class abierto(tc.Compound):
        nuevo = tc.State(initial=True)

    pedir = libre.to(abierto, on="saludar")
    cancelar = abierto.to(libre) | tc.stay(abierto.nuevo, cond="pagado")
    tarde = abierto.to(libre)

    @tc.guard("ya pagado")
    def pagado(self):
        return False

    @tc.action("say:hola")
    def saludar(self):
        self.say("hola")
"""
STEP = {"at": "2026-03-02T10:00", "machine": "pedido", "event": "pedir"}


@pytest.fixture
def url(tmp_path):
    (tmp_path / "pedido.py").write_text(CHART, "utf-8")
    (tmp_path / "policy.toml").write_text("# Nuestros ajustes\n")
    write(tmp_path / "uno.jsonl", STEP | {"expect": {"state": "nuevo"}})
    with serving(
        "uno.jsonl", "--packs", "none", "--machines", "pedido.py", "--policy", "policy.toml", cwd=tmp_path
    ) as url:
        yield url


def test_nothing_of_ours_appears_and_an_inner_branch_is_named(page):
    expect(page.locator("#top .segments")).to_have_count(0)
    pick(page, '.tc-row[data-edges~="abierto>cancelar>libre"]')
    expect(page.locator("section:has(h3:text('taken first'))").first).to_contain_text("ya pagado")
    expect(page.locator(".rule-line").first).to_contain_text("Se cancela en 20 minutos.")
    page.get_by_label("Chart in").select_option(label="Español")
    expect(page.locator(".layer")).to_contain_text("decir hola")
    open_view(page, "Simulate")
    send(page, "pedir")
    assert page.locator(".bubble.ours p").inner_text() == "Hola.\n¿Qué desea?"
    held = json.dumps(json.loads(page.locator("#data").text_content()), ensure_ascii=False) + page.inner_text("body")
    assert not re.findall(r"negotiation|checkin|quiet|crisis|\bG\d\b|Sample|Scenario|[一-鿿]", held)


def test_edits_show_at_once_are_listed_and_are_saved_in_the_policy(page, tmp_path):
    page.get_by_label("minutos").fill("5")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Wording").click()
    page.get_by_label("hola.text").fill("Buenas, {nombre}.")
    page.keyboard.press("Tab")
    expect(page.locator(".wording .error").first).to_contain_text("unknown placeholder")
    page.get_by_label("hola.text").fill("Buenas.")
    open_view(page, "Changes")
    expect(page.locator(".change .head b")).to_have_text(["Minutos", "Wording es.hola.text"])
    expect(page.locator(".change").first).to_contain_text("Pasan 5 minutos.")
    page.locator(".change").last.get_by_role("button", name="uno.jsonl").click()
    page.reload()
    expect(page.locator(".bubble.ours p")).to_have_text("Buenas.")

    press(page, "Save policy")

    expect(page.locator(".unsaved")).to_have_count(0)
    saved = (tmp_path / "policy.toml").read_text("utf-8")
    assert "# Nuestros ajustes" in saved and "minutos = 5" in saved and "Buenas." in saved
    expect(page.locator(".bubble.ours p")).to_have_text("Buenas.")


@pytest.fixture
def answer(page):
    """The studio's answers to edits wait, and each call of this lets the next one through."""
    held = []
    page.route("**/api/content", lambda route: held.append(route))

    def let_through():
        while not held:
            page.wait_for_timeout(10)
        page.evaluate("document.querySelector('#top h1').classList.add('stale')")
        with page.expect_response("**/api/content"):
            held.pop(0).continue_()

    press(page, "Wording")
    return let_through


@pytest.mark.parametrize(("typed", "error"), [("Buenas.", ""), ("Buenas, {nombre}.", "unknown placeholder")])
def test_what_is_typed_while_another_edit_is_on_its_way_stays(page, answer, typed, error):
    text = page.get_by_label("hola.text")
    page.get_by_label("hola.brief").fill("Saluda bien.")
    text.fill(typed)
    page.keyboard.press("Control+Enter")
    answer()
    expect(page.locator(".stale")).to_have_count(0)
    assert text.input_value() == typed
    page.keyboard.type(" Pase.")
    answer()
    settle(page)
    assert text.input_value() == f"{typed} Pase."
    shown = page.locator(".editor", has=text).locator(".error").text_content()
    assert error in shown if error else not shown


def test_a_click_that_ends_an_edit_is_not_lost_to_the_redraw(page, answer):
    page.get_by_label("hola.text").fill("Buenas.")
    page.get_by_role("link", name="Changes").hover()
    page.mouse.down()
    answer()
    page.wait_for_function("() => JSON.stringify(sessionStorage).includes('Buenas.')")
    page.mouse.up()
    expect(page).to_have_url(re.compile("#changes"))


def test_changed_files_are_picked_up_and_a_broken_one_is_named(browser, url, tmp_path):
    with visiting(browser, url) as page:
        open_view(page, "Replay")
        expect(page.locator(".verdict")).to_have_text("Every expectation holds")
        write(tmp_path / "uno.jsonl", STEP | {"expect": {"state": "libre"}})
        expect(page.locator(".verdict")).to_have_text("1 step failed")
        open_view(page, "Simulate")
        send(page, "pedir")
        (tmp_path / "pedido.py").write_text(CHART + "oops(", "utf-8")
        expect(page.locator("#banner")).to_contain_text("SyntaxError")
        (tmp_path / "pedido.py").write_text(CHART.replace("Hola.", "Buen día."), "utf-8")
        expect(page.locator(".bubble.ours p")).to_contain_text("Buen día.")
        settle(page)
        expect(page.locator("#banner")).to_be_empty()
