"""Every Python block and every `spite` command in the README and the docs runs, page by page."""

import io
import re
import shlex
from pathlib import Path

import pytest

from spite_cli import main
from spite_train import train
from spite_train.config.loading import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SHORT_RUN = ["total_steps=1", "evaluation.games=2", "evaluation.final_games=2"]


def cut_down(words):
    """The same command, with less training and fewer games. Of two flags the later one counts."""
    is_saved = "planner.json" in words and "--save" not in words
    if words[0] in ("train", "sweep") and "--resume" not in words:
        return words + [word for setting in SHORT_RUN for word in ("--set", setting)]
    if words[0] in ("eval", "tournament") and "--save-losses" not in words and not is_saved:
        return [*words, "--games", "4"]
    if words[0] == "review" and not is_saved:
        return [*words, "--games", "2"]
    return words


def short_train(config, **options):
    return train(load_config(config, SHORT_RUN), **options)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_run(page, scratch_folder, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    names = {"__name__": "snippet"}
    monkeypatch.setattr("spite_train.train", short_train)
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        elif language == "python":
            exec(compile(code.replace("learn(1_500_000)", "learn(1)"), page.name, "exec"), names)
        elif language == "bash":
            for line in code.replace("\\\n", " ").splitlines():
                if line.startswith("spite "):
                    assert main(cut_down(shlex.split(line, comments=True)[1:])) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
