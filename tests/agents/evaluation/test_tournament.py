import csv
import io
import json
import math
import threading

import pytest
from markdown_it import MarkdownIt

from spite_agents import evaluate, rate, tournament
from spite_env import InputError

AWKWARD_NAMES = [
    "=1+1",
    "@SUM(A1)",
    " -2;+3",
    "a|b\\|c",
    "*bold* _it_ `code` ~~x~~",
    "[link](https://example.org) <b>&amp;",
    'two\nlines, "quoted"',
]


def by_name(standings):
    return {rating.agent: rating for rating in standings.ratings}


def test_each_match_is_the_evaluation_of_its_pair():
    standings = tournament(["planner", "random", "greedy"], games=100, seed=3)
    assert [rating.agent for rating in standings.ratings] == ["planner-v1", "greedy", "random"]
    assert len(standings.matches) == 3
    for match in standings.matches:
        assert match == evaluate(match.agent, match.opponent, games=100, seed=3)
        assert standings.cross_table[match.agent][match.opponent] == match.wins / 100
        assert standings.cross_table[match.opponent][match.agent] == match.losses / 100


def test_greedy_joins_as_the_anchor_and_two_agents_give_the_closed_form():
    standings = tournament(["planner"], games=100)
    ratings, (match,) = by_name(standings), standings.matches
    assert (ratings["greedy"].elo, ratings["greedy"].ci95) == (0, (0, 0))
    odds = (match.wins + 0.5) / (match.losses + 0.5)
    assert ratings["planner-v1"].elo == pytest.approx(400 * math.log10(odds))


def test_an_agent_that_never_wins_has_a_rating_with_only_an_upper_bound():
    standings = tournament(["random", "random"], games=200)
    rating = by_name(standings)["random#2"]
    assert (
        rating.wins == 0 and rating.ci95[0] is None and -2000 < rating.elo < rating.ci95[1] < -300
    )
    json.dumps(standings.to_dict(), allow_nan=False)


def test_another_agent_cannot_take_the_anchors_name():
    ratings = by_name(tournament({"greedy": "random"}, games=20))
    assert ratings["greedy (not built in)"].wins == 0 < ratings["greedy"].wins


def test_ratings_can_come_from_a_chain_of_unequal_matches():
    results = [evaluate("planner", "greedy", games=100), evaluate("random", "planner", games=20)]
    standings = rate(results)
    assert list(by_name(standings)) == ["planner-v1", "greedy", "random"]
    assert "greedy" not in standings.cross_table["random"]
    assert "| random | 0.0% | - | - |" in standings.to_markdown()


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("planner", "random", None)], "links planner"),
        ([("greedy", "greedy", None)], "new pair"),
        ([("random", "greedy", None), ("greedy", "random", None)], "new pair"),
        ([("random", "greedy", None), ("planner", "greedy", "malice")], "mix the rules"),
    ],
)
def test_results_that_cannot_be_rated_are_refused(pairs, message):
    with pytest.raises(InputError, match=message):
        rate([evaluate(a, b, rules=rules, games=2) for a, b, rules in pairs])


def test_limits_and_agents_that_cannot_travel_are_refused_before_any_game():
    with pytest.raises(InputError, match="besides greedy"):
        tournament(["greedy"])
    with pytest.raises(InputError, match="over the limit"):
        tournament(["random"] * 9, games=1_000_000)
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be pickled"):
        tournament([lambda _, mask, lock=lock: mask.argmax()], workers=2)


@pytest.fixture(scope="module")
def awkward():
    return tournament(dict.fromkeys(AWKWARD_NAMES, "greedy"), games=2)


def test_names_stay_text_in_markdown(awkward):
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(awkward.to_markdown())
    )
    parts = [part for token in tokens if token.type == "inline" for part in token.children]
    assert {part.type for part in parts} == {"text"}
    assert {name.strip().replace("\n", "\\n") for name in AWKWARD_NAMES} < {
        p.content for p in parts
    }


def test_names_stay_text_in_csv(awkward):
    header, *rows = csv.reader(io.StringIO(awkward.to_csv()))
    assert {len(row) for row in rows} == {len(header)} and len(rows) == len(AWKWARD_NAMES) + 1
    assert {"'=1+1", "'@SUM(A1)", "' -2;'+3", "a|b\\|c", "greedy"} < {row[0] for row in rows}
    assert all(math.isfinite(float(row[1])) for row in rows)


def test_an_agent_without_a_win_is_never_above_one_that_has_won():
    def staller(_observation, mask):
        return mask.nonzero()[0][-1]

    ratings = tournament((staller, "planner", "random"), games=200, rules="build_stacks=1").ratings
    assert [rating.wins > 0 for rating in ratings] == [True, True, False, False]
    assert all(rating.elo <= 0 for rating in ratings[2:])
