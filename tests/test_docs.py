"""The examples in the docs run, their links lead somewhere, and the reference is whole."""

import io
import re
import runpy
import shlex
from pathlib import Path

import pytest

from spite_agents import ENDINGS
from spite_cli import main
from spite_env import ENCODINGS
from spite_train import train
from spite_train.config.loading import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
REFERENCE = sorted(ROOT.glob("docs/reference/*.md"))
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SHORT_RUN = ["total_steps=1", "evaluation.games=2", "evaluation.final_games=2"]


def cut_down(words):
    """The same command, with less training and fewer games. Of two flags the later one counts."""
    is_saved = "planner.json" in words and "--save" not in words
    if words[0] in ("train", "sweep") and "--resume" not in words:
        return words + [word for setting in SHORT_RUN for word in ("--set", setting)]
    if words[0] in ("eval", "tournament") and "--save-losses" not in words and not is_saved:
        return [*words, "--games", "3" if "players=3" in " ".join(words) else "4"]
    if words[0] == "review" and not is_saved:
        return [*words, "--games", "2"]
    return words


def short_train(config, **options):
    return train(load_config(config, SHORT_RUN), **options)


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_run(page, scratch_folder, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    names = {"__name__": "snippet"}
    monkeypatch.setattr("spite_train.train", short_train)
    monkeypatch.setattr("spite_train.run.folder.draw_curve", lambda *_: {})  # It is slow.
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(compile(code.replace("learn(1_500_000)", "learn(1)"), page.name, "exec"), names)
        elif language == "bash":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("spite "):
                    assert main(cut_down(shlex.split(line, comments=True)[1:])) == 0, line


def anchors_of(page):
    """As GitHub makes them. The site's build checks its own."""
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_the_links_lead_somewhere():
    for page in *PAGES, *REFERENCE, ROOT / "CHANGELOG.md":
        links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
        for name, anchor in links:
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor and "." not in anchor:  # Those with a dot are made from docstrings.
                assert anchor in anchors_of(target), (page, name, anchor)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_manual_stays_short():
    manual = [page for page in PAGES if page.name != "results.md"]
    assert sum(len(page.read_text("utf-8").split()) for page in manual) <= 17_000


def filled_in(name):
    fill_in = runpy.run_path(str(ROOT / "docs/hooks.py"))["on_page_markdown"]
    return fill_in((ROOT / "docs/reference" / name).read_text("utf-8"))


def test_the_reference_lists_every_feature():
    page = filled_in("features.md")
    for encoding in *ENCODINGS.values(), ENDINGS.for_rules("skipbo,players=3"):
        for name, feature in encoding.features.items():
            assert f"| `{name}` | {feature.at.start}:{feature.at.stop} |" in page
            assert feature.meaning in page
    assert "| `seat` | 887:888 |" in page


def test_the_reference_lists_every_flag():
    page = filled_in("spite_cli.md")
    pinned = (ROOT / "tests/fixtures/public-interface.txt").read_text("utf-8")
    flags = re.findall(r"^spite (\w+) (--\S+)", pinned, re.MULTILINE)
    assert flags
    for command, flag in flags:
        assert flag in page.split(f"## spite {command}\n")[1].split("\n## ")[0]
