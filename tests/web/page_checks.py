"""The static page, which must give the bytes of the native command."""

import gzip
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from marked_up import MARKUP, check_that_markup_is_text, save_marked_up
from playwright.sync_api import expect
from small_models import BERT, HEADS, ROOT, input_dims, parse, save


@pytest.fixture
def page(tab, site, requests):
    tab.goto(site)
    yield tab
    for request in requests:
        assert request.method == "GET"
        assert request.url.startswith((site, "blob:")) and "?" not in request.url


def choose(page, *files):
    page.locator("input[type=file]").set_input_files(files)


def downloads(page):
    """Waits for the run, and gives the bytes of each of its files."""
    page.locator("#outcome section").wait_for()
    assert page.get_by_role("alert").all_text_contents() == []
    files = {}
    for link in page.locator("a[download]").all():
        with page.expect_download() as download:
            link.click()
        files[download.value.suggested_filename] = Path(download.value.path()).read_bytes()
    assert files
    return files


@pytest.fixture
def check_against_command(onnxfold, page):
    """Runs the command line that the page shows, in the folder of the model."""

    def check():
        files = downloads(page)
        arguments = shlex.split(page.locator(".command code").text_content())[1:]
        subprocess.run([onnxfold, *arguments], check=True, capture_output=True)
        for name, data in files.items():
            assert data == Path(name).read_bytes(), arguments
        return list(files)

    return check


def test_the_site_is_small():
    files = Path(os.environ["ONNXFOLD_SITE"]).iterdir()
    assert sum(len(gzip.compress(file.read_bytes(), 6)) for file in files) <= 3_000_000


def test_the_sample(page, check_against_command):
    Path("bert.onnx").symlink_to(Path(os.environ["ONNXFOLD_SITE"], "bert.onnx"))
    page.get_by_role("button", name="Try a sample").click()
    assert check_against_command() == ["bert.simplified.onnx"]
    expect(page.locator("#input-list")).to_contain_text("int64[batch,sequence]")
    expect(page.locator(".box.removed").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the report").click()
    assert Path(download.value.path()).read_text().startswith("<!doctype html>")


def test_cases_give_the_bytes_of_the_command(page, check_against_command):
    for case in sorted((ROOT / "tests/cases").glob("rule__*.onnxtxt"))[::25]:
        Path(case.name).symlink_to(case)
        choose(page, case)
        check_against_command()


def test_folded_numbers_have_the_bits_of_the_command(page, check_against_command):
    ops = ["Exp", "Log", "Erf", "Sin", "Tanh", "Sqrt", "Sigmoid", "Softmax", "ReduceMean"]
    terms = ", ".join(f"y{op}" for op in ops)
    nodes = " ".join(f"y{op} = {op}(product)" for op in ops)
    model = parse(f"g () => (float[67,67] y) {{ product = MatMul(w, w) {nodes} y = Sum({terms}) }}")
    weights = np.random.default_rng(0).random((67, 67), np.float32) / 3
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "w"))
    choose(page, save(model, "in.onnx"))
    assert not onnx.load(check_against_command()[0]).graph.node


def test_a_bad_file_gets_the_message_of_the_command(onnxfold, page):
    Path("cut.onnx").write_bytes(BERT.read_bytes()[:5000])
    message = subprocess.run([onnxfold, "cut.onnx", "out.onnx"], capture_output=True, text=True).stderr
    choose(page, "cut.onnx")
    expect(page.get_by_role("alert").locator("pre")).to_have_text(message)
    expect(page.locator("a[download]")).to_have_count(0)
    choose(page, save(HEADS, "good.onnx"))
    assert list(downloads(page)) == ["good.simplified.onnx"]


def save_with_data():
    onnx.save(onnx.load(BERT), "in.onnx", save_as_external_data=True, location="weights.bin")


def test_external_data(page, check_against_command):
    save_with_data()
    choose(page, "weights.bin", "in.onnx")
    assert check_against_command() == ["in.simplified.onnx", "in.simplified.onnx.data"]


def test_a_data_file_can_come_later(page, check_against_command):
    save_with_data()
    choose(page, "in.onnx")
    expect(page.get_by_role("alert")).to_contain_text("weights.bin")
    expect(page.get_by_role("alert")).to_contain_text("Add that file")
    choose(page, "weights.bin")
    check_against_command()


def test_a_dropped_folder(page, check_against_command):
    Path("export/parts").mkdir(parents=True)
    onnx.save(onnx.load(BERT), "export/in.onnx", save_as_external_data=True, location="parts/weights")
    os.chdir("export")
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [os.getcwd()], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 250, "data": data})
    check_against_command()


def test_pinning_and_bounding_dims(page, check_against_command):
    choose(page, save("g (float[batch,seq,?] x) => (int64[3] y) { y = Shape(x) }", "it's a model.onnx"))
    page.get_by_label("batch").fill("2")
    page.get_by_label("seq").fill("1 .. 64")
    page.get_by_label("x.2").fill("5")
    page.get_by_label("x.2").press("Enter")
    expect(page.locator(".command")).to_contain_text("--dim batch=2 --dim seq=1..64 --dim x.2=5")
    assert input_dims(Path(check_against_command()[0])) == [[2, "seq", 5]]

    page.get_by_label("batch").fill("many")
    page.get_by_role("button", name="Run again").click()
    expect(page.get_by_role("alert")).to_contain_text("many")


def test_an_opset_and_a_target(page, check_against_command):
    page.get_by_label("Opset").fill("13")
    choose(page, save(HEADS, "in.onnx"))
    assert onnx.load(check_against_command()[0]).opset_import[0].version == 13
    page.get_by_label("Opset").fill("")
    (target,) = page.get_by_role("combobox", name="Target").select_option(index=1)
    page.get_by_role("button", name="Run again").click()
    expect(page.locator(".command")).to_contain_text(f"--target {target}")
    check_against_command()


def test_progress_and_cancelling(page, check_against_command):
    steps = " ".join(f"s{i + 1} = Sin(s{i})" for i in range(150_000))
    choose(page, save(f"g (float[n] s0) => (float[n] s150000) {{ {steps} }}", "long.onnx"))
    # The page presses the button itself, so that the run cannot end first.
    page.evaluate("""() => new MutationObserver((_, observer) => {
        observer.disconnect();
        document.getElementById("cancel").click();
    }).observe(document.querySelector("progress"), {attributeFilter: ["value"]})""")
    expect(page.locator("#outcome")).to_have_text("Cancelled")
    expect(page.locator("a[download]")).to_have_count(0)
    expect(page.get_by_role("progressbar")).to_be_hidden()
    choose(page, save(HEADS, "in.onnx"))
    assert check_against_command() == ["in.simplified.onnx"]


def test_a_model_that_is_too_large_is_sent_to_the_command(page):
    with open("large.onnx", "wb") as file:
        file.truncate(3 << 30)
    choose(page, "large.onnx")
    expect(page.get_by_role("alert")).to_contain_text("too large for the browser")
    expect(page.locator(".command")).to_contain_text("large.onnx large.simplified.onnx")


def test_names_stay_text(page):
    choose(page, save_marked_up("<img src=x>.onnx"))
    page.locator("a[download]").wait_for()
    assert MARKUP in page.locator("#dims").text_content()
    check_that_markup_is_text(page)
    Path("<img src=y>.onnx").write_text(MARKUP)
    choose(page, "<img src=y>.onnx")
    expect(page.get_by_role("alert")).to_contain_text("<img src=y>.onnx")
    expect(page.locator("img")).to_have_count(0)
