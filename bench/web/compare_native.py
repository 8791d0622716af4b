"""Runs models through the static page in Chromium, and through the native command.

It prints both times, and the time in which the command's HTML report opens. It fails if any bytes differ.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

# From the choice of a file until its download is offered, with the report drawn.
STOPWATCH = """() => {
  let start;
  addEventListener("change", () => { start = performance.now(); }, true);
  const outcome = document.getElementById("outcome");
  new MutationObserver(() => { window.taken = performance.now() - start; }).observe(outcome, {childList: true});
}"""
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def median_of(runs: int, measure: Callable[[], float]) -> float:
    return statistics.median(measure() for _ in range(runs))


def time_command(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return 1000 * (time.perf_counter() - start)


def time_page(page: Page, model: Path) -> float:
    page.locator("input[type=file]").set_input_files(model)
    page.locator("#outcome section").wait_for()
    if complaints := page.get_by_role("alert").all_text_contents():
        sys.exit(f"{model}: {complaints[0]}")
    return float(page.evaluate("window.taken"))


def time_report(page: Page, report: Path) -> float:
    page.goto(report.as_uri())
    return float(page.evaluate(PAINTED))


def downloaded(page: Page) -> bytes:
    with page.expect_download() as download:
        page.locator("a[download]").click()
    return download.value.path().read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--command", default="build/release/onnxfold")
    parser.add_argument("--site", default="build/web/site")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=arguments.site))
    threading.Thread(target=server.serve_forever, daemon=True).start()

    all_same = True
    print("| model | bytes | command, ms | with its report | page, first | page, again | report opens |")
    print("|---" * 7 + "|")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        result, report = Path(folder, "out.onnx"), Path(folder, "report.html")
        for model in arguments.models:
            with browser.new_page() as page:
                page.set_default_timeout(600_000)
                page.goto(f"http://127.0.0.1:{server.server_port}/", wait_until="networkidle")
                page.evaluate(STOPWATCH)
                median = partial(median_of, arguments.runs)
                times = [
                    median(partial(time_command, arguments.command, model, result)),
                    median(partial(time_command, arguments.command, "--report", report, model, result)),
                    time_page(page, model),
                    median(partial(time_page, page, model)),
                ]
                same = downloaded(page) == result.read_bytes()
                times.append(median(partial(time_report, page, report)))
            all_same &= same
            cells = [model.name, "same" if same else "DIFFER", *(f"{each:.0f}" for each in times)]
            print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit(0 if all_same else 1)


if __name__ == "__main__":
    main()
