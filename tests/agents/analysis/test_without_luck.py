"""Results with the luck taken out: unbiased whatever the judge says, and steadier."""

import dataclasses
import itertools

import numpy as np
import pytest

from agents.language.models import erratic, mute
from spite_agents import LanguageModel, compare, evaluate, without_luck
from spite_agents.analysis.adjusting import luck as measuring
from spite_agents.analysis.adjusting.luck import LuckMeter
from spite_agents.analysis.adjusting.prospects import SKILLS
from spite_agents.analysis.adjusting.result import less_luck
from spite_agents.evaluation.intervals import adjusted_interval
from spite_env import InputError
from spite_env.notation.cards import card_rank

pytestmark = pytest.mark.filterwarnings("ignore:.* was trained on")


def eager(observation, mask):
    return mask.argmax()


def wrong_chances(prospects):
    """It takes any card that has left a pile for bad news."""
    chances = prospects["own_left"] - 0.3 * prospects["built"] + 0.1 * prospects["drawable"]
    return np.repeat((chances - 0.2 * prospects["value"])[..., None], len(SKILLS), axis=-1)


def errors_from_zero(result, meter):
    luck = np.array([meter.luck_of(game)[0] for game in range(result.games)])
    deals = luck.reshape(-1, result.rules.players).mean(axis=1)
    return abs(deals.mean()) / deals.std() * np.sqrt(len(deals))


@pytest.fixture
def wrong_judge(monkeypatch):
    monkeypatch.setattr(measuring, "chances_of", wrong_chances)
    monkeypatch.setattr(measuring, "SAMPLES", 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agent", "opponent", "terms"),
    [
        ("planner", "greedy", {"rules": "standard,payoff_size=10"}),
        ("greedy", "random", {"rules": "malice,payoff_size=5", "max_actions": 40}),
        ("greedy", eager, {"rules": "malice,payoff_size=4"}),
        (
            "planner",
            ["random", "greedy"],
            {"rules": "standard,players=3,payoff_size=28,stalemate=pass"},
        ),
        (LanguageModel(erratic), "greedy", {"rules": "standard,payoff_size=3"}),
    ],
)
def test_luck_averages_zero_whatever_the_judge_gets_wrong(wrong_judge, agent, opponent, terms):
    result = evaluate(agent, opponent, games=300, **terms)
    assert errors_from_zero(result, LuckMeter(result)) < 3.5


class Oracle:
    """Turns up its next payoff card only if that is a high one."""

    sees_hidden_cards = True

    def act(self, game):
        legal = game.legal_actions()
        beneath = game.position()["players"][game.to_move]["payoff"][-2:][0]
        return next((a for a in legal if a > 3 or card_rank(beneath) > 6), legal[0])


@pytest.mark.slow
def test_to_a_player_who_sees_the_cards_they_are_not_luck(wrong_judge, monkeypatch):
    def likes_high_cards(records, planner, prospects):
        tops = records["game"]["players"]["payoff"]["top"]
        prospects["own_left"] = tops[np.arange(len(records)), records["seat"]]

    monkeypatch.setattr(measuring, "appraise_rows", likes_high_cards)
    monkeypatch.setattr(measuring, "_play_a_line", lambda *_: None)
    result = evaluate(Oracle(), games=300, max_actions=80)
    meter = LuckMeter(result)
    assert errors_from_zero(result, meter) < 3.5
    meter.counts_only_the_deal = False
    assert errors_from_zero(result, meter) > 5
    assert "only the luck of the deal" in str(without_luck(evaluate(Oracle(), games=2)))


def test_an_opponent_is_played_out_only_if_it_is_the_very_one_that_played():
    result = evaluate("greedy", games=2, max_actions=20)
    other = dataclasses.replace(result, fingerprints=("greedy", "another"))
    assert LuckMeter(result)._opponent.name == "greedy" and LuckMeter(other)._opponent is None


def test_the_fitted_share_of_the_luck_adds_no_bias():
    """Over every sample of four deals, from three kinds whose luck averages zero."""
    won, luck = np.array([1, 0.5, 0]), np.outer([0.9, -0.2, -0.7], np.linspace(0.2, 2, len(SKILLS)))
    samples = map(list, itertools.product(range(3), repeat=4))
    means = np.array(
        [(less_luck(won[s], luck[s], won[s], 2).mean(), won[s].mean()) for s in samples]
    )
    assert means[:, 0].mean() == pytest.approx(0.5) and means[:, 0].std() < means[:, 1].std()


def test_luck_is_not_blamed_for_forfeits():
    assert without_luck(evaluate(LanguageModel(mute), games=4)).estimate == 0


def test_where_luck_explains_nothing_the_interval_does_not_shrink():
    lost = evaluate("random", games=40)
    low, high = adjusted_interval(np.zeros(20), np.zeros(20), lowest=0)
    assert lost.wins == low == 0 and high == pytest.approx(lost.ci95[1], abs=0.01)


@pytest.mark.slow
def test_it_is_steadier_and_the_same_for_any_threads(monkeypatch):
    monkeypatch.setattr(measuring, "SAMPLES", 16)
    result = evaluate("planner", games=120, rules="standard,payoff_size=6")
    adjusted, won = without_luck(result, threads=2), result.records["outcome"] == 1
    assert adjusted.by_deal.std() < 0.9 * won.reshape(-1, 2).mean(axis=1).std()
    assert adjusted.ci95[0] < adjusted.estimate < adjusted.ci95[1]
    assert adjusted.estimate + adjusted.luck == pytest.approx(result.win_rate)
    assert (without_luck(result).by_deal == adjusted.by_deal).all()


def test_a_comparison_is_the_difference_of_its_sides():
    first, second = (
        evaluate(each, games=4, rules="standard,payoff_size=2") for each in ("planner", "random")
    )
    difference = without_luck(first).estimate - without_luck(second).estimate
    assert without_luck(compare(first, second)).estimate == pytest.approx(difference)
    with pytest.raises(InputError, match="expected a result"):
        without_luck("planner")
