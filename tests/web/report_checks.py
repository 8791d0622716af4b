"""The HTML report of the native command, opened as a file."""

import subprocess
from pathlib import Path

import pytest
from marked_up import check_that_markup_is_text, save_marked_up
from playwright.sync_api import expect
from small_models import BERT, CONV_BATCHNORM, ROOT, TWO_OUTPUTS, save


@pytest.fixture
def show(onnxfold, tab):
    def open_report(model, *flags):
        subprocess.run([onnxfold, "--quiet", "--report", "r.html", *flags, model], check=True)
        tab.goto(Path("r.html").resolve().as_uri())

    return open_report


def select(tab, text):
    tab.keyboard.press("/")
    tab.keyboard.type(text)
    tab.keyboard.press("Enter")
    return tab.locator(".details")


def pane(tab, name):
    return tab.get_by_role("region", name=f"The graph {name}")


def test_it_asks_for_no_other_file(show, tab, requests):
    show(BERT)
    expect(pane(tab, "before").locator(".removed").first).to_be_visible()
    assert [request.url for request in requests] == [tab.url]
    assert tab.locator(".box").count() < 60


def test_a_node_tells_its_story(show, tab):
    show(save(CONV_BATCHNORM, "in.onnx"))
    expect(pane(tab, "after").locator("button.box")).to_have_count(1)
    pane(tab, "before").get_by_role("button", name="BatchNormalization y, removed").click()
    details = tab.locator(".details")
    expect(details).to_contain_text("Removed by")
    expect(details).to_contain_text("float[2] = [1.1, 0.7]")
    details.locator("section", has_text="Replaced by").get_by_role("button").click()
    expect(details.locator("h3")).to_contain_text("Conv")
    expect(details.locator("section", has_text="It replaces")).to_contain_text("BatchNormalization")
    expect(details).to_contain_text("float[n,2,h,w]")
    tab.get_by_role("button", name="Back").click()
    expect(details.locator("h3")).to_contain_text("BatchNormalization")


def test_it_says_why_a_node_stayed(show, tab):
    show(save(CONV_BATCHNORM, "in.onnx"), "--keep-op", "BatchNormalization")
    expect(select(tab, "batchnorm")).to_contain_text("It is protected")
    show(save("g (float[n] x) => (int64[1] y) { y = Shape(x) }", "in.onnx"))
    expect(select(tab, "shape")).to_contain_text("It stays because")


def test_a_repeated_layer_is_listed_once(show, tab):
    layers = " ".join(f"a{i} = Identity(x{i}) x{i + 1} = Sin(a{i})" for i in range(5))
    show(save(f"g (float[n] x0) => (float[n] x5) {{ {layers} }}", "in.onnx"))
    expect(tab.locator(".pattern")).to_have_text(["Identity, removed×5"])
    tab.get_by_role("button", name="Next place").press("Enter")
    tab.keyboard.press("Enter")
    expect(tab.locator(".details")).to_contain_text("Place 3 of 5")
    expect(pane(tab, "before").locator(".focus.removed")).to_have_accessible_name("Identity a2, removed")


def test_the_keyboard_walks_the_graph(show, tab):
    show(save(CONV_BATCHNORM, "in.onnx"))
    pane(tab, "before").get_by_role("button", name="Conv").focus()
    for key, op in (("ArrowDown", "BatchNormalization"), ("ArrowUp", "Conv")):
        tab.keyboard.press(key)
        tab.keyboard.press("Enter")
        expect(tab.locator(".details h3")).to_contain_text(op)


def test_names_stay_text(show, tab):
    show(save_marked_up("in.onnx"))
    check_that_markup_is_text(tab)


def test_a_model_with_no_edit_or_no_node(show, tab):
    show(save(TWO_OUTPUTS, "in.onnx"))
    expect(tab.locator(".details")).to_contain_text("No rule found")
    show(save("g (float[n] x) => (float[n] x) {}", "in.onnx"))
    expect(tab.locator("#outputs")).to_contain_text("float[n]")


@pytest.mark.parametrize("kind", ["loop", "branch", "function"])
def test_every_node_and_edit_can_be_selected(show, tab, kind):
    cases = sorted((ROOT / "tests/cases").glob(f"*{kind}*.onnxtxt"))[:3]
    assert cases
    for case in cases:
        show(case)
        press_all = "rows => rows.forEach(row => row.click())"
        tab.locator(".pattern").evaluate_all(press_all)
        tab.get_by_role("searchbox").fill("e")
        tab.locator(".list .node").evaluate_all(press_all)
        expect(tab.locator(".details h3")).to_be_visible()


def test_it_fits_a_phone_and_follows_the_colour_scheme(show, tab):
    tab.set_viewport_size({"width": 360, "height": 740})
    show(BERT)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    background = "getComputedStyle(document.body).backgroundColor"
    light = tab.evaluate(background)
    tab.emulate_media(color_scheme="dark")
    assert tab.evaluate(background) != light
