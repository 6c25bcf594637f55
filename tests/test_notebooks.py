"""What shows itself in a notebook, in a real kernel."""

import html

import nbformat
import pytest
from nbclient import NotebookClient

SETUP = """
import dataclasses
import spite_agents
from spite_agents import evaluate

ours, theirs = (evaluate(agent, games=2, max_actions=20) for agent in ("greedy", "random"))
odd = dataclasses.replace(ours, agent="<i>$x$</i>")
"""
CELLS = {
    "odd.episode(0).game(5)": "<Game rules=",
    "odd.episode(0)": "<Episode of <i>$x$</i> against greedy",
    "odd": "<<i>$x$</i> against greedy: 0 wins",
    "spite_agents.compare(odd, theirs)": "<<i>$x$</i> less random: +0.0 points",
    "spite_agents.rate([odd])": "<Standings: ",
    "spite_agents.annotate(odd.episode(0))": "<Replay of <i>$x$</i> against greedy",
    "spite_agents.review(ours)": "<Review of greedy against greedy",
}


@pytest.mark.slow
def test_each_has_a_rich_display_and_a_short_plain_one(tmp_path):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [SETUP, *CELLS])))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    for cell, start in zip(notebook.cells[1:], CELLS.values(), strict=True):
        (output,) = cell.outputs
        plain, rich = output.data["text/plain"], output.data["text/html"]
        assert plain.startswith(start) and len(plain) < 160
        assert "<i>" not in rich and ("<table>" in rich or "<iframe" in rich)
        assert ("<i>$x$</i>" in html.unescape(html.unescape(rich))) == (
            "$x$" in plain or "rate" in cell.source
        )
