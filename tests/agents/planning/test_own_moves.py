"""An agent's explanations, reviews and replays agree with each other, and with how it plays.

They could part where a turn has more positions than a plan may hold. A low cap makes that common.
"""

import numpy as np
import pytest

from agents.planning.positions import positions_of_a_game
from spite_agents import demonstrations, evaluate, load_agent, review
from spite_agents.analysis.judge import SAME, regret
from spite_agents.analysis.opinions import Explainer
from spite_agents.analysis.replay.annotate import Annotator
from spite_agents.planning.explaining import is_own_line
from spite_env import Game, Rules
from spite_env.play.agent import live_copy
from spite_env.render.narration import steps_of

RULE_SETS = ["standard", "malice"]


@pytest.fixture(autouse=True)
def low_cap(monkeypatch):
    monkeypatch.setattr("spite_agents.planning.agent.CUTS", {1: (6, False), 2: (6, True)})
    monkeypatch.setattr("spite_agents.analysis.review.examples.TRIES", 0)
    monkeypatch.setattr("spite_agents.analysis.replay.luck.DEALS", 1)


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("name", ["champion", "champion-v1", "search,resamples=2"])
def test_the_move_that_it_plays_is_rated_first_and_is_the_hint(name, rules):
    agent = load_agent(name, rules)
    for game in positions_of_a_game(rules, seed=6, every=3):
        choice, explanation = Explainer(agent).opinion(game, 0)
        assert choice == agent.act(game) and explanation.scores[choice] == explanation.value


def test_whatever_the_dice_of_search_v1_choose_is_rated_highest():
    search, rolled = load_agent("search-v1,resamples=2", "malice", seed=0), 0
    for game in positions_of_a_game("malice", seed=6, every=5):
        scores, choices = search.explain(game).scores, {search.act(game) for _ in range(4)}
        assert {scores[choice] for choice in choices} == {max(scores.values())}
        rolled += len(choices) > 1
    assert rolled


@pytest.mark.parametrize("name", ["champion", "champion-v1"])
def test_a_reviews_quick_regrets_are_those_of_explain(name):
    agent, dice = load_agent(name, "malice"), np.random.default_rng(0)
    for game in positions_of_a_game("malice", seed=6, every=3):
        played, better = dice.choice(game.legal_actions(), (2, 12))
        told = agent.explain(game)
        expected = [max(regret(told, *moves), 0) for moves in zip(played, better, strict=True)]
        found = agent.regrets(live_copy(game), np.zeros(12, np.int64), played, better)
        assert found == pytest.approx(expected, abs=SAME)


@pytest.mark.slow
@pytest.mark.parametrize("rules", RULE_SETS)
@pytest.mark.parametrize("name", ["champion", "champion-v1", "search,resamples=2"])
def test_a_replay_agrees_with_every_move_of_the_judges_own_game(name, rules):
    episode = evaluate(name, name, rules=rules, games=2, seed=6, max_actions=150).episode(0)
    annotator = Annotator.load(Rules.parse(rules), name, name, 1)
    replay = annotator.annotate(episode, range(len(episode.actions)), [0, 1])
    for note in replay.moves:
        assert note.verdict == "agreed" and note.action == note.judge_action == note.agent_action
        for told in note.judge_scores, note.agent_scores:
            assert told.scores[note.action] == max(told.scores.values())
    steps = steps_of(episode, replay.steps)
    assert any(annotator.judge.agent.act(step.game) != step.action for step in steps)


@pytest.mark.parametrize("rules", RULE_SETS)
def test_a_review_finds_nothing_in_the_judge_however_it_is_asked(rules):
    class MoveByMove:
        def act(self, game):
            return champion.act(game)

    champion = load_agent("champion", rules)
    for agent, games in ("champion", 40), (MoveByMove(), 4):
        assert not any(kind.per_game for kind in review(agent, rules=rules, games=games).kinds)


def test_only_the_next_move_of_its_line_is_its_own_even_in_a_game_from_a_position():
    champion = load_agent("champion", "malice")
    for start in positions_of_a_game("malice", seed=6, every=20):
        game = Game.from_position(start.position(), "malice", seed=1)
        for move in champion.ask(live_copy(game), 100):
            assert [a for a in game.legal_actions() if is_own_line(champion, game, a)] == [move]
            game.step(move)


@pytest.mark.slow
def test_as_a_teacher_its_choice_has_its_best_score():
    taught = demonstrations("champion", games=4, encoding="relative", rules="malice", scores=True)
    assert (taught.scores.argmax(1) == taught.actions).all()
    assert (np.isfinite(taught.scores) == taught.masks).all() and taught.scores.std(
        where=taught.masks
    ) > 1
