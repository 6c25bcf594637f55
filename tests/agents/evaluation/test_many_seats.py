"""Evaluations, comparisons and tournaments at tables of more than two."""

import json

import numpy as np
import pytest

from paths import ROOT
from spite_agents import Evaluation, compare, demonstrations, evaluate, load_agent, rate, tournament
from spite_agents.evaluation.habits import TALLY
from spite_agents.evaluation.intervals import share_interval
from spite_agents.evaluation.ratings import ELO_PER_LOGIT
from spite_agents.evaluation.rematch import rematch
from spite_env import InputError, Rules

THREE, FOUR = "skipbo,players=3,payoff_size=6", "skipbo,players=4,payoff_size=6"


def test_each_deal_is_played_once_from_each_seat():
    result = evaluate("greedy", rules=FOUR, games=200)
    seeds, seats, outcomes = (result.records[x].reshape(50, 4) for x in ("seed", "seat", "outcome"))
    assert (seeds == seeds[:, :1]).all() and len(set(seeds[:, 0])) == 50
    assert (seats == range(4)).all()
    # Four greedy bots play one game, whichever of them is called the agent.
    assert ((outcomes == 1).sum(axis=1) == 1).all()
    assert result.win_rate == result.equal_share == 0.25
    assert result.ci95 == pytest.approx((0.25, 0.25), abs=0.045)  # Apart, they would give ±0.06.
    assert sum(result.by_mover["first"].values()) == 50


def test_listed_opponents_sit_in_their_order_after_the_agent():
    result = evaluate("planner", ["staller", "greedy"], rules=THREE, games=6)
    assert (result.opponent, result.opponents) == ("staller + greedy", ("staller", "greedy"))
    assert result.episode(1).players == ("greedy", "planner-v1", "staller")
    for number in range(result.games):
        episode = result.episode(number)
        game, builders = episode.game(0), set()
        for action in episode.actions:
            builders |= {episode.players[game.to_move]} if action < 72 else set()
            game.step(action)
        assert builders and "staller" not in builders
        left = [len(player["payoff"]) for player in game.position()["players"]]
        assert result.records["agent"]["payoff_left"][number] == left.pop(number % 3)
        assert result.records["opponent"]["payoff_left"][number] == min(left)


def test_a_list_of_one_opponent_is_that_opponent():
    listed, once = (
        evaluate("planner", x, rules=THREE, games=6) for x in (["greedy"] * 2, "greedy")
    )
    assert listed == once and listed.fingerprints == once.fingerprints


def test_the_default_games_are_whole_deals():
    assert evaluate("greedy", rules=THREE).games == 2001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"games": 100}, "a multiple of 3.*try 102"),
        ({"opponent": ["greedy"] * 3}, "2 other seats, but the list of opponents has 3"),
        ({"opponent": []}, "2 other seats, but the list of opponents has 0"),
    ],
)
def test_what_does_not_fit_the_seats_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        evaluate("greedy", rules=THREE, **options)


def test_a_saved_evaluation_brings_its_opponents_to_a_comparison(tmp_path):
    result = evaluate("greedy", ["random", "planner"], rules=THREE, games=60, seed=3)
    result.save(tmp_path / "saved.json")
    saved = Evaluation.load(tmp_path / "saved.json")
    assert saved == result and saved.opponents == ("random", "planner-v1")
    match = rematch(saved, {}, sample=False, agent="planner")
    better = match.result([match.play(chunk) for chunk in match.chunks()])
    assert better == evaluate("planner", ["random", "planner"], rules=THREE, games=60, seed=3)
    assert compare(better, saved).difference == (better.wins - saved.wins) / 60 > 0
    with pytest.raises(InputError, match=r"has opponent random . planner-v1"):
        rematch(saved, {"opponent": ["planner", "random"]}, sample=False)
    with pytest.raises(InputError, match="the same opponent"):
        compare(saved, evaluate("greedy", ["planner", "random"], rules=THREE, games=60, seed=3))


@pytest.mark.filterwarnings("ignore:.*was trained on the rules")
def test_a_rematch_gives_each_listed_seat_its_own_agent_and_its_own_sampling(tmp_path):
    folder = str(ROOT / "tests/fixtures/moves-model-v1-three-seats")
    for samples in (True, True), (False, True):
        opponents = [load_agent(folder, sample=each) for each in samples]
        evaluate("greedy", opponents, rules=THREE, games=12).save(tmp_path / "saved.json")
        saved = Evaluation.load(tmp_path / "saved.json")
        match = rematch(saved, {}, sample=False)
        assert match.result([match.play(chunk) for chunk in match.chunks()]) == saved
        assert tuple(each.samples for each in match.opponent.members) == samples
    with pytest.raises(InputError, match="the same opponent"):
        compare(saved, evaluate("greedy", folder, rules=THREE, games=12))


def test_the_stored_one_opens_whole():
    path = ROOT / "tests/fixtures/saved-evaluation-v1-three-seats.json"
    stored, found = json.loads(path.read_text(encoding="utf-8")), Evaluation.load(path).to_dict()
    for name in found.keys() - {"release"}:
        assert json.loads(json.dumps(found[name])) == stored[name], name


def test_in_a_tournament_each_agent_faces_a_table_of_each_other():
    standings = tournament(["planner"], rules=THREE, games=300)
    alone = {
        name: evaluate(name, other, rules=THREE, games=300)
        for name, other in (("planner", "greedy"), ("greedy", "planner"))
    }
    assert standings.cross_table["planner"]["greedy"] == alone["planner"].win_rate > 1 / 3
    assert standings.cross_table["greedy"]["planner"] == alone["greedy"].win_rate < 1 / 3
    best = standings.ratings[0]
    assert (best.agent, best.wins) == ("planner-v1", alone["planner"].wins) and best.ci95[0] > 0
    assert "An equal player would win 33.3%" in standings.to_markdown()
    with pytest.raises(InputError, match="one opponent in all the other seats"):
        rate([evaluate("planner", ["greedy", "random"], rules=THREE, games=3)])


def simulated_wins(generator, luck, advantage):
    """The seat with the best luck and play wins. Without `luck`, that is Luce's model."""
    scores = luck[:, None, :] + generator.gumbel(size=(len(luck), 4, 4)) + advantage * np.eye(4)
    return (scores.argmax(axis=2) == range(4)).ravel()


@pytest.mark.parametrize("deals", [10, 500])
def test_the_interval_covers_though_a_deal_favours_one_seat(deals):
    generator = np.random.default_rng(0)
    wins = simulated_wins(generator, generator.normal(0, 2, (1000 * deals, 4)), 1.5)
    low, high = np.array([share_interval(each, 4) for each in wins.reshape(1000, -1)]).T
    assert 0.935 < ((low <= wins.mean()) & (wins.mean() <= high)).mean() <= 0.97 + (deals < 50)


@pytest.mark.parametrize("elo", [0, 250])
def test_a_rating_means_what_it_does_in_a_duel(elo):
    generator, results = np.random.default_rng(1), []
    for agent, opponent, sign in ("other", "greedy", 1), ("greedy", "other", -1):
        records = np.zeros(20_000, TALLY)
        wins = simulated_wins(generator, np.zeros((5000, 4)), sign * elo / ELO_PER_LOGIT)
        records["outcome"] = 2 * wins - 1
        terms = {"rules": Rules.parse(FOUR), "seed": 0, "max_actions": 1, "_actions": None}
        names = {"agent": agent, "opponent": opponent, "opponents": (opponent,) * 3}
        names["fingerprints"] = agent, opponent
        results.append(Evaluation(records=records, **names, **terms))
    for some in results, results[:1]:
        (rating,) = (each for each in rate(some).ratings if each.agent == "other")
        assert rating.ci95[0] < elo < rating.ci95[1] < rating.ci95[0] + 15


def test_demonstrations_have_the_tables_blocks():
    shown = demonstrations("planner", ["greedy", "random"], rules=THREE, games=5, encoding="moves")
    assert shown.observations["moves"].shape[1:] == (51, 65)
    assert shown.masks[np.arange(len(shown.actions)), shown.actions].all()
    assert set(shown.games) == set(range(5))
