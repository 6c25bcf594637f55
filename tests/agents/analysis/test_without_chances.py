"""Replays and reviews at tables that the chance of winning is not fitted for."""

import json
import math

import pytest

from laid_tables import laid
from spite_agents import Explanation, annotate, evaluate, review
from spite_agents.analysis.replay.chance import Chance
from spite_env import Game, InputError, Rules, encode_action

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on")


class Strict:
    """A judge that rules out all but the first legal action."""

    def act(self, game):
        return game.legal_actions()[0]

    def explain(self, game):
        return Explanation(scores={self.act(game): 1.0})


@pytest.mark.slow
def test_champion_gives_its_move_and_its_values_but_no_chance():
    game = laid("skipbo,players=3", ("2", "1 9"), ("9 8", "5"), ("9 8", "5"))
    legal = game.legal_actions()
    game.step(encode_action("discard", 9, 0))
    replay = annotate(game.episode(), "greedy", player=0)
    (note,) = replay.moves
    assert note.judge_action == note.agent_action == encode_action("build", 1, 0)
    assert note.judge_scores.unit == "cards" and set(note.judge_scores.scores) == set(legal)
    assert (note.chance, note.luck, note.play, note.cost, replay.turns[0].luck) == (None,) * 5
    assert replay.mistakes == () and "no chances" in repr(replay)


@pytest.mark.parametrize(
    "rules",
    [
        "standard,jokers=1",
        "standard,decks=3",
        "malice,players=3",
        "skipbo,decks=2,jokers=0,numbered=false",
    ],
)
def test_no_curve_is_borrowed_for_another_table(rules):
    assert annotate(Game(rules, 0).episode(), judge=Strict()).final_chances is None
    with pytest.raises(InputError, match="fitted only for two players"):
        Chance(Rules.parse(rules))


def test_a_seat_may_have_two_turns_in_a_row():
    game = laid("standard,stalemate=pass", ("7H", "9C 9D TD"), ("8S", ""), has_stock=False)
    for _ in range(2):
        game.step(encode_action("discard", 9, 0))
    replay = annotate(game.episode(), judge=Strict())
    assert [turn.seat for turn in replay.turns] == [0, 0] and "left_out" in replay.to_dict()


def test_a_second_opinion_looks_at_every_loser_or_at_a_seat_of_the_table():
    episode = evaluate("greedy", rules="skipbo,players=3,payoff_size=3", games=3).episode(0)
    replay = annotate(episode, "random", Strict())
    asked = {note.seat for note in replay.moves if note.agent_action is not None}
    assert asked == {0, 1, 2} - {episode.game().winner}
    with pytest.raises(InputError, match="player must be an integer from 0 to 2"):
        annotate(episode, "random", Strict(), player=3)


@pytest.mark.slow
@pytest.mark.parametrize("other", ["random", Strict()], ids=["together", "one by one"])
def test_a_review_against_a_list_plays_the_games_of_the_evaluation(other):
    terms = {"rules": "skipbo,players=3,payoff_size=5", "games": 3, "max_actions": 60}
    found = review("greedy", ["planner", other], Strict(), **terms)
    assert found.evaluation == evaluate("greedy", ["planner", other], **terms)
    examples = [(kind.name, example) for kind in found.kinds for example in kind.examples]
    for name, example in examples:
        note = next(note for note in example.replay.moves if note.step == example.step)
        assert (note.kind, note.verdict) == (name, "opinion")
        assert (example.cost, example.regret) == (None, math.inf)
    records = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert examples and records["left_out"] == found.left_out is not None
    assert records["evaluation"]["equal_share"] == 1 / 3
