"""Replies that are kept, and those that must not be taken for another model's."""

import random
import shutil

import pytest

from agents.language.models import SHORT, erratic, first_listed, mute
from paths import FIXTURES
from spite_agents import LanguageModel, evaluate
from spite_env import Game, InputError


class Model:
    fingerprint = "v1"

    def __init__(self, calls_left=-1, answer=erratic):
        self.calls_left, self.answer, self.answered = calls_left, answer, []

    def __call__(self, messages):
        if len(self.answered) >= self.calls_left >= 0:
            raise ConnectionError
        self.answered.append(repr(messages))
        return self.answer(messages)


def played(model, cache):
    return evaluate(LanguageModel(model, cache=cache), rules=SHORT, games=8)


def test_a_failed_evaluation_goes_on_and_pays_for_nothing_twice(tmp_path):
    whole, first, second, third = Model(), Model(calls_left=40), Model(), Model()
    with pytest.raises(InputError, match="ConnectionError"):
        played(first, tmp_path)
    assert played(second, tmp_path) == played(third, tmp_path) == played(whole, None)
    assert sorted(first.answered + second.answered) == sorted(whole.answered)
    assert first.answered and second.answered and not third.answered


def test_a_model_that_samples_and_meets_itself_has_the_same_games_again(tmp_path):
    def sampling(messages):
        return random.choice(messages[1]["content"].rpartition("Legal moves: ")[2].split(", "))

    model = LanguageModel(Model(answer=sampling), cache=tmp_path)
    first, again = (evaluate(model, model, games=4, max_actions=12) for _ in range(2))
    assert first == again and first.episode(0).actions != first.episode(1).actions


def test_a_line_that_a_kill_cut_short_costs_one_reply(tmp_path):
    result = played(Model(), tmp_path)
    (file,) = tmp_path.glob("*.jsonl")
    file.write_bytes(file.read_bytes()[:-20] + bytes(9))
    for calls in 1, 0:
        assert played(model := Model(), tmp_path) == result and len(model.answered) == calls


def test_a_changed_model_is_not_answered_by_the_one_before(tmp_path):
    weights = {"speaks": 1}

    def trained(messages):
        return first_listed(messages) if weights["speaks"] else ""

    agent = LanguageModel(trained, cache=tmp_path)
    assert evaluate(agent, rules=SHORT, games=2).forfeits == 0
    weights["speaks"] = 0
    with pytest.warns(match="trained has changed since") as caught:
        assert evaluate(agent, rules=SHORT, games=2).forfeits == 2
    trained.fingerprint = str(caught[0].message).split("'")[-2]  # As the warning offers.
    assert evaluate(agent, rules=SHORT, games=2).forfeits == 0


def test_a_stored_cache_still_answers_and_a_newer_one_is_refused(tmp_path):
    folder = shutil.copytree(FIXTURES / "reply-cache-v1", tmp_path / "cache")
    game = Game(seed=0)
    assert LanguageModel(Model(answer=mute), cache=folder).act(game) == game.legal_actions()[0]
    (file,) = folder.iterdir()
    file.write_text(file.read_text().replace('"version": 1', '"version": 2'))
    with pytest.raises(InputError, match="upgrade spite-env"):
        LanguageModel(Model(), cache=folder).act(game)
