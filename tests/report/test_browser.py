import shutil
from dataclasses import replace

import numpy as np
import pytest

from asr.corpus.utterance import Skipped
from asr.report.html import render_run
from asr.system.notes import Heatmap, Table

SCRIPT = "<script>document.title='run'</script>"
PLAY = """async audio => {
    await audio.play();
    await new Promise(resolve => audio.addEventListener("timeupdate", resolve));
    return audio.duration;
}"""


@pytest.fixture
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield browser.new_page(viewport={"width": 360, "height": 740})
        browser.close()


def test_the_pages_work_offline_on_a_phone(tab, ablation, demo_run, spoken, decoded, noisy_set, tmp_path):
    long, names = "w" * 200, tuple(map(str, range(80)))
    odd = replace(spoken[5], id=long, speaker=long, words=(SCRIPT, "=1+1", long, *"abcdefgh"))
    run = replace(
        demo_run,
        sets={long: decoded([odd], lambda u: ()), "noisy": noisy_set},
        skipped={"train": [Skipped(SCRIPT, long)]},
        notes=(
            *demo_run.notes,
            Heatmap(long, np.eye(80), names, names),
            Table(long, dict.fromkeys(names, np.ones(3))),
        ),
    )
    path = tmp_path / "report.html"
    path.write_text(render_run(run), encoding="utf-8")
    requests, complaints = [], []
    tab.on("request", lambda request: requests.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.goto(path.as_uri())
    tab.locator("details:not([open]) summary").click()

    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.locator("script").count() == 0
    assert tab.locator(".aligned bdi").all_inner_texts()[:4:2] == [SCRIPT, "=1+1"]
    assert tab.evaluate("document.images.length > 2 && [...document.images].every(i => i.naturalWidth)")
    assert tab.locator("audio").first.evaluate(PLAY) == pytest.approx(odd.seconds, abs=0.01)
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]

    tab.set_content(ablation(base=(2, None, {}), **{SCRIPT + long: (1, (-3, -2, -1, 0.01), {})}))
    tab.locator("summary").last.click()
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    assert tab.locator("script").count() == 0
    assert not complaints
