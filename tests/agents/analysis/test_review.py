import dataclasses
import json
from types import SimpleNamespace

import numpy as np
import pytest

from spite_agents import Explanation, annotate, evaluate, load_agent, review
from spite_agents.analysis.judge import SAME, Judge, regret
from spite_agents.analysis.kinds import NAMES, NO_KIND
from spite_agents.analysis.review.overruling import Overruling
from spite_agents.evaluation.match import Match
from spite_agents.loading import load_players
from spite_env import InputError, decode_action

pytestmark = pytest.mark.slow

FIRST_DISCARD = 72


@pytest.fixture(autouse=True)
def few_examples(monkeypatch):
    monkeypatch.setattr("spite_agents.analysis.review.examples.TRIES", 2)


class Careless:
    """It is `champion`, but makes the first discard that there is."""

    def __init__(self):
        self.champion = load_agent("champion")

    def act(self, game):
        action = self.champion.act(game)
        if decode_action(action).kind != "discard":
            return action
        return next(each for each in game.legal_actions() if each >= FIRST_DISCARD)


class Counter:
    """Greedy, which checks that its memory belongs to the game that it is given."""

    sees_hidden_cards = True  # Only the true deal can be played again.

    def __init__(self):
        self.greedy = load_agent("greedy")

    def initial_state(self):
        return []

    def act(self, game, seen):
        actions = game.episode().actions
        own = [
            step
            for step in range(len(actions))
            if game.episode().game(step).to_move == game.to_move
        ]
        assert seen == own
        return self.greedy.act(game), [*seen, len(actions)]


class Overruled:
    """Greedy, but for one kind of move. It states the method plainly, a move at a time."""

    def __init__(self, kind, rules):
        (player,), rules = load_players(["champion"], rules)
        self.kind, self.judge, self.greedy = kind, Judge(player, rules), load_agent("greedy")

    def act(self, game):
        played, better = self.greedy.act(game), self.judge.choice(game, 0)
        kind = self.judge.kind_of(game, played, better)
        if kind == NO_KIND or NAMES[kind] != self.kind:
            return played
        return better if regret(self.judge.values(game, 0), played, better) > SAME else played


def test_a_planted_fault_comes_first_with_examples_that_a_replay_confirms(monkeypatch):
    monkeypatch.setattr("spite_agents.analysis.review.examples.TRIES", 20)
    found = review(Careless(), games=60, seed=1)
    first = found.kinds[0]
    assert first.name == "wrong_discard" and first.ci95[0] > 0 and first.cards_ci95[0] > 0
    assert first.per_game > 10 and first.examples
    example = first.examples[0]
    note = annotate(example.episode).moves[example.step]
    assert (note.verdict, note.kind, note.cost) == ("mistake", first.name, example.cost)
    assert example.episode == found.evaluation.episode(example.game)


@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_the_judge_finds_nothing_in_its_own_play(rules):
    found = review("champion", rules=rules, games=20)
    assert found.total.gain == 0 and all(kind.ci95[0] < 0 for kind in found.kinds)
    assert not any(kind.per_game for kind in found.kinds) and "first" not in repr(found)


@pytest.mark.parametrize("rules", ["standard", "malice"])
def test_each_copy_is_the_game_of_an_agent_overruled_in_that_kind_alone(rules):
    champion = load_agent("champion", rules)
    # Asked anew at each move, as `Overruled` asks: a compiled judge would keep to its plan.
    asked_anew = SimpleNamespace(act=champion.act, explain=champion.explain)
    (player, rival, judge), rules = load_players(["greedy", "random", asked_anew], rules)
    match = Match(player=player, opponent=rival, rules=rules, games=4, seed=3)
    played = Overruling(match, Judge(judge, rules), range(4), 1).play(lambda _: None)
    assert match.result([played.own]) == evaluate("greedy", "random", rules=rules, games=4, seed=3)
    for kind, chunk in zip(NAMES, played.by_kind, strict=True):
        plain = evaluate(Overruled(kind, rules), "random", rules=rules, games=4, seed=3)
        assert np.array_equal(chunk.records, plain.records), kind


def test_the_total_is_the_gap_to_the_judge_and_threads_change_nothing():
    found, shared = (review("planner", games=12, seed=5, threads=n) for n in (1, 3))
    judges = evaluate("champion", games=12, seed=5)
    assert found.evaluation == evaluate("planner", games=12, seed=5)
    assert found.judge_evaluation == judges
    assert found.total.gain == pytest.approx(judges.win_rate - found.evaluation.win_rate)
    assert json.dumps(found.to_dict()) == json.dumps(shared.to_dict())
    gains = [kind.gain for kind in found.kinds if kind.per_game]
    assert gains == sorted(gains, reverse=True)


def test_an_agents_memory_follows_each_copy_of_a_game():
    found = review(Counter(), games=2, max_actions=30)
    assert (
        found.evaluation.episode(0).actions
        == evaluate("greedy", games=2, max_actions=30).episode(0).actions
    )
    assert sum(kind.per_game for kind in found.kinds) > 0


def test_an_evaluation_is_reviewed_on_its_own_terms():
    result = evaluate("greedy", "planner", rules="malice", games=2, seed=9, max_actions=40)
    assert review(result).evaluation == result
    for name, value in {"games": 4, "seed": 0, "opponent": "greedy"}.items():
        with pytest.raises(InputError, match=f"has {name} .*, not {value}"):
            review(result, **{name: value})


def test_play_that_differs_from_the_evaluations_is_pointed_out():
    result = evaluate("greedy", games=2, max_actions=40)
    result = dataclasses.replace(result, agent="planner", fingerprints=(None, None))
    with pytest.warns(UserWarning, match="do not play these deals as they did"):
        review(result)


def test_a_broken_explain_fails_before_the_games():
    agent = SimpleNamespace(act=lambda _: pytest.fail("it played"), explain=lambda _: 1 / 0)
    with pytest.raises(InputError, match="ZeroDivisionError"):
        review(agent, games=2)


def test_any_agent_that_gives_values_can_judge():
    class Lowest:
        def act(self, game):
            return game.legal_actions()[0]

        def explain(self, game):
            return Explanation(scores={action: -action for action in game.legal_actions()})

    found = review("greedy", judge=Lowest(), games=2, max_actions=40)
    counts = {kind.name: kind.per_game for kind in found.kinds}
    assert counts["wrong_discard"] > 0 == counts["played_on"]


def test_search_judges_by_what_its_look_ahead_found():
    terms = {"judge": "search,resamples=2", "games": 2, "max_actions": 60}
    assert not any(kind.per_game for kind in review("search,resamples=2", **terms).kinds)
    assert any(kind.per_game for kind in review("champion", **terms).kinds)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"judge": "greedy"}, "greedy cannot be the judge: it gives no values"),
        ({"judge": "my_agents:Gambler"}, "it gives probabilities, and no values"),
        ({"judge": "search-v1"}, "from before it looks ahead"),
        ({"judge": Counter()}, "it has memory"),
        ({"opponent": "my_agents:raises"}, "my_agents:raises failed at step . of game .: KeyError"),
        ({"games": 3}, "games must be even"),
    ],
)
def test_a_refusal_names_its_cause(options, message):
    with pytest.raises(ValueError, match=message):
        review("greedy", **{"games": 2} | options)
