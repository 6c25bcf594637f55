import dataclasses
import itertools
import math
from collections import Counter

import numpy as np
import pytest

from agents.planning.positions import table
from spite_agents import Explanation, annotate, evaluate
from spite_agents.analysis.replay.annotate import Annotator
from spite_agents.analysis.replay.chance import Chance
from spite_agents.analysis.replay.luck import chance_before_the_cards, trajectory_of
from spite_env import InputError, Rules, encode_action
from spite_env.engine.hidden import redeal_face_down
from spite_env.jit import jit
from spite_env.play.game import copy_of_row, game_from_row

RULE_SETS = ["standard", "malice"]


@jit
def redeal(records, recycled, seed):
    redeal_face_down(records[0].game, recycled, seed)


@pytest.fixture(scope="module", params=RULE_SETS)
def replay(request):
    episode = evaluate("planner", rules=request.param, games=2, seed=3).episode(0)
    return annotate(episode, "champion", threads=2)


@pytest.mark.slow
def test_luck_and_play_account_for_every_change_in_the_chance(replay):
    for turn, later in itertools.pairwise(replay.turns):
        assert turn.chance_before + turn.luck + turn.play == pytest.approx(turn.chance_after)
        assert later.chance_before == pytest.approx(1 - turn.chance_after)
    for turn, later in itertools.pairwise(replay.turns):
        assert turn.luck == pytest.approx(sum(n.luck for n in replay.moves[turn.step : later.step]))
    assert replay.final_chances[replay.episode.game().winner] == 1
    assert any(abs(note.luck) > 0.02 for note in replay.moves)


def test_there_is_luck_only_where_a_card_came(replay):
    assert all(note.new_cards for note in replay.moves if abs(note.luck) > 1e-6)


def test_only_a_confirmed_difference_is_a_mistake(replay):
    assert {note.verdict for note in replay.moves} == {"agreed", "opinion", "mistake"}
    for note in replay.moves:
        assert (note.cost is not None) == (note.verdict == "mistake")
        assert sorted(note.judge_scores.scores) == replay.episode.game(note.step).legal_actions()
    assert all(0 < note.cost_ci95[0] <= note.cost for note in replay.mistakes)


def test_a_second_opinion_looks_at_the_loser(replay):
    asked = {note.seat for note in replay.moves if note.agent_scores}
    assert asked == {1 - replay.episode.game().winner}


def test_a_part_has_the_figures_of_the_whole_whatever_the_threads(replay):
    annotator, worst = Annotator.load(replay.episode.rules, None, "champion", 1), replay.mistakes[0]
    part = annotator.annotate(replay.episode, range(worst.step, worst.step + 1), [])
    whole = replay.moves[part.steps.start : part.steps.stop]
    unasked = {"agent_action": None, "agent_scores": None}
    assert list(part.moves) == [dataclasses.replace(note, **unasked) for note in whole]
    assert f"{part.steps[-1]} only:" in repr(part) and "only" not in repr(replay)


def test_throwing_away_a_won_game_costs_most_of_it():
    game = table(
        builds=["AC 2C 3C 4C"],
        own={"payoff": "6H", "hand": "5S 9D 9H TD TH"},
        other={"payoff": "5D", "hand": "8S"},
    )
    game.step(encode_action("discard", 9, 0))
    (note,) = annotate(game.episode()).moves
    assert (note.chance, note.play, note.cost) == (1, -1, 1)
    assert (note.kind, note.judge_action) == ("left_stack_ready", encode_action("build", 5, 0))


@pytest.mark.parametrize("step", [8, 23, 28])
def test_a_discard_that_only_the_network_dislikes_is_no_mistake(step):
    # In 1,500 pairs of whole games, each of these costs nothing that can be measured.
    episode = evaluate("greedy", games=8, seed=777).episode(0)
    annotator = Annotator.load(episode.rules, None, "champion", 1)
    part = annotator.annotate(episode, range(step, step + 1), [])
    (note,) = (note for note in part.moves if note.step == step)
    assert (note.kind, note.verdict) == ("wrong_discard", "opinion")


@pytest.mark.parametrize("rules", RULE_SETS)
def test_another_deal_moves_only_cards_that_nobody_has_seen(rules):
    episode = evaluate("greedy", rules=rules, games=2, seed=3).episode(0)
    step, course = len(episode.actions) // 2, trajectory_of(episode)
    game, positions = episode.game(step), []
    for seed in range(20):
        games = copy_of_row(game)
        redeal(games.records, course.recycled[step], np.uint64(seed))
        other = game_from_row(games)
        assert all(other.view(seat) == game.view(seat) for seat in (0, 1))
        positions.append(other.position())

    def face_down(position):
        return Counter(position["stock"] + [c for p in position["players"] for c in p["payoff"]])

    assert all(face_down(position) == face_down(game.position()) for position in positions)
    assert len({str(position["players"]) for position in positions}) == 20


@pytest.mark.slow
def test_luck_averages_zero(monkeypatch):
    monkeypatch.setattr("spite_agents.analysis.replay.luck.DEALS", 2)
    chance, result, lucks = Chance(Rules.parse("standard")), evaluate("greedy", games=200), []
    for course in (trajectory_of(result.episode(game)) for game in range(0, 200, 2)):
        for step in course.reveals.nonzero()[0]:
            (after,) = chance.of_winning(chance.outlooks(course.states[step + 1 : step + 2]), 0)
            luck = after - chance_before_the_cards(chance, course, step)
            lucks.append(luck if course.states["to_move"][step + 1] == 0 else -luck)
    assert abs(np.mean(lucks)) < 3 * np.std(lucks) / math.sqrt(len(lucks)) < 0.005


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULE_SETS)
def test_the_chance_is_near_the_real_share(rules):
    result = evaluate("planner", "planner", rules=rules, games=1200, seed=11)
    courses = [trajectory_of(result.episode(game)).states for game in range(0, 1200, 2)]
    chance = Chance(Rules.parse(rules))
    states = np.concatenate(
        [each[[min(80, len(each) - 1)]] for each in courses], dtype=courses[0].dtype
    )
    guesses = chance.of_winning(chance.outlooks(states), 0)
    scores = (1 + result.records["outcome"][::2]) / 2
    for part in guesses < 0.3, guesses > 0.7:
        assert part.sum() > 100 and scores[part].mean() == pytest.approx(
            guesses[part].mean(), abs=0.08
        )


@pytest.mark.parametrize("score", [math.nan, math.inf])
def test_a_score_that_is_no_number_is_refused(score):
    class Broken:
        def act(self, game):
            return game.legal_actions()[0]

        def explain(self, game):
            return Explanation(scores=dict.fromkeys(game.legal_actions(), score))

    episode = evaluate("greedy", games=2, max_actions=4).episode(0)
    with pytest.raises(InputError, match=r"failed at step 0: .*NaN or infinite"):
        annotate(episode, Broken(), player=episode.game(0).to_move)
