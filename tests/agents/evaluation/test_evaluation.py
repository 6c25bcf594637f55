import json
import pickle
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spite_agents import compare, evaluate, load_agent, rate, tournament
from spite_agents.evaluation.evaluate import evaluate_each
from spite_env import Episode, Game, InputError, Rules, decode_action
from spite_env.engine.generator import VALIDATION
from spite_env.notation.cards import card_rank
from spite_env.play.compiled import Greedy, Random

SHORT = "standard,payoff_size=3"


def lowest_action(_observation, mask):
    return int(mask.argmax())


class Dice:
    def seed(self, seed):
        self.generator = np.random.default_rng(seed)

    def act_batch(self, _observations, masks):
        return (masks * self.generator.random(masks.shape)).argmax(axis=1)


class LikeGreedy:
    def __init__(self):
        self.greedy = Greedy()

    def act(self, game):
        return self.greedy.act(game)


def test_each_deal_is_played_from_both_seats():
    records = evaluate("greedy", games=200).records
    first, second = records[::2], records[1::2]
    assert set(first["seat"]) == {0} and set(second["seat"]) == {1}
    assert (first["seed"] == second["seed"]).all() and len(set(first["seed"])) == 100
    assert (first["outcome"] == -second["outcome"]).all()
    assert (first["moved_first"] != second["moved_first"]).all()


def test_deals_depend_only_on_the_seed_the_index_and_the_stream():
    def deals(result):
        return result.records["seed"].tolist()

    long = deals(evaluate("greedy", games=5000, seed=1))
    assert deals(evaluate(lowest_action, "random", games=10, seed=1)) == long[:10]
    assert not set(long) & set(deals(evaluate("greedy", games=5000, seed=2)))
    (validation,) = evaluate_each(
        ["greedy"], "greedy", rules=None, games=5000, seed=1, stream=VALIDATION
    )
    assert not set(long) & set(deals(validation))


def test_results_do_not_depend_on_threads_or_on_how_compiled_agents_are_chunked():
    small_chunks = Random()
    small_chunks.chunk = 7
    expected = evaluate("random", "greedy", games=4200, seed=5)
    assert evaluate("random", "greedy", games=4200, seed=5, threads=3) == expected
    assert evaluate(small_chunks, "greedy", games=4200, seed=5, threads=2) == expected
    assert evaluate("random", "greedy", games=4200, seed=6) != expected


def test_an_agent_with_its_own_generator_is_seeded():
    assert evaluate(Dice(), games=20) == evaluate(Dice(), games=20, threads=2)


def test_random_agents_roll_differently_in_the_two_games_of_a_deal():
    result = evaluate("random", "random", games=2)
    assert result.episode(0).actions != result.episode(1).actions


def test_an_object_with_act_plays_as_the_compiled_agent_does():
    ours, compiled = (evaluate(agent, rules=SHORT, games=20) for agent in (LikeGreedy(), "greedy"))
    assert np.array_equal(ours.records, compiled.records)


def test_truncated_games_count_among_the_draws_and_apart():
    result = evaluate("greedy", games=200, max_actions=180)
    assert result.wins + result.losses + result.draws == 200
    assert 0 < result.truncated <= result.draws < 200
    assert result.length["max"] == 180


def count_habits(episode, seat):
    """The habits again, from nothing but the public game."""
    counts = dict.fromkeys(
        ["payoff_played", "kings_spent", "turns", "payoff_passed_up", "malice_passed_up"], 0
    )
    counts["stack_left_ready"], ran_dry, game = 0, False, episode.game(0)
    for action in episode.actions:
        kind, source, _ = decode_action(action)
        if game.to_move == seat and kind == "discard":
            position, legal = game.position(), list(map(decode_action, game.legal_actions()))
            wanted = card_rank(position["players"][1 - seat]["payoff"][-1])
            stacks = position["builds"][: game.rules.build_stacks]
            counts["turns"] += 1
            counts["payoff_passed_up"] += any(a[:2] == ("build", 0) for a in legal)
            counts["malice_passed_up"] += any(a.kind == "malice" for a in legal)
            counts["stack_left_ready"] += any(len(stack) + 1 == wanted for stack in stacks)
        elif game.to_move == seat:
            counts["payoff_played"] += source == 0
            counts["kings_spent"] += source != 0 and " builds K" in game.describe(action)
        game.step(action)
        position = game.position()
        ran_dry |= not position["stock"] and not position["cleared"]
    return counts | {"payoff_left": len(position["players"][seat]["payoff"])}, ran_dry


@pytest.mark.parametrize("rules", ["standard", "malice", "malice,build_stacks=3,payoff_size=5"])
def test_records_agree_with_a_replay_of_each_episode(rules):
    result = evaluate("random", "greedy", rules=rules, games=8)
    for index, record in enumerate(result.records):
        episode, seat = result.episode(index), int(record["seat"])
        assert episode.players[seat] == "random"
        assert record["outcome"] == {seat: 1, 1 - seat: -1, None: 0}[episode.game().winner]
        assert record["moved_first"] == (episode.game(0).to_move == seat)
        for side, its_seat in ("agent", seat), ("opponent", 1 - seat):
            counts, ran_dry = count_habits(episode, its_seat)
            assert {name: record[side][name] for name in record[side].dtype.names} == counts
            assert record["stock_ran_dry"] == ran_dry


def test_habits_tell_a_bad_policy_from_a_sound_one():
    bad, sound = evaluate("random", "greedy", rules="malice", games=200).habits.values()
    assert sound["payoff_passed_up"] == sound["malice_passed_up"] == 0
    assert bad["payoff_passed_up"] > 0.1 and bad["malice_passed_up"] > 0.1
    assert bad["kings_per_payoff_card"] > 3 * sound["kings_per_payoff_card"]
    assert sound["payoff_left_in_losses"] is None


def test_the_summary_is_strict_json_even_without_a_decided_game():
    result = evaluate("random", "random", games=2, seed=np.int64(3))
    summary = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert summary["decided_share"] is None and summary["decided_ci95"] == [0, 1]
    assert (summary["version"], summary["environment"], summary["seed"]) == (1, "SpiteMalice-v0", 3)
    assert Rules.parse(summary["rules"]) == result.rules
    assert pickle.loads(pickle.dumps(result)) == result


def test_a_game_takes_under_a_kilobyte():
    evaluate("greedy", games=2)
    tracemalloc.start()
    result = evaluate("greedy", games=30_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak / result.games < 1000


def test_a_high_limit_on_actions_costs_no_memory_and_changes_no_game():
    usual = evaluate("greedy", games=2048)
    tracemalloc.start()
    result = evaluate("greedy", games=2048, max_actions=1_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6 and np.array_equal(result.records, usual.records)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        (lambda: 1 / 0, r"ZeroDivisionError: division by zero \(.*test_evaluation.py, line \d+\)"),
        (lambda: 141, "action 141 is illegal: these rules have no Malice plays"),
        (lambda: "pass", "an action must be an integer"),
    ],
)
@pytest.mark.parametrize("as_opponent", [False, True])
def test_a_failing_agent_is_named_with_its_game_and_step(fault, problem, as_opponent, tmp_path):
    sound = evaluate("greedy", rules=SHORT, games=520).episode(515 - as_opponent)

    class Faulty(LikeGreedy):
        sees_hidden_cards = True  # To know the game by its seed.

        def act(self, game):
            is_due = game.seed == sound.seed and len(game.episode().actions) >= 5
            return fault() if is_due and game.to_move == 1 else super().act(game)

    players = ["greedy", Faulty()] if as_opponent else [Faulty(), "greedy"]
    with pytest.raises(ValueError, match=problem) as caught:
        evaluate(*players, rules=SHORT, games=520, max_actions=20)
    error = pickle.loads(pickle.dumps(caught.value))
    step = len(error.episode.actions)
    assert f"Faulty (sees hidden cards) failed at step {step} of game {515 - as_opponent}" in str(
        error
    )
    error.episode.save(tmp_path / "failure.json")
    assert Episode.load(tmp_path / "failure.json").game().position() == sound.game(step).position()


def test_a_comparison_pairs_the_deals():
    greedy, same = evaluate("greedy", "random"), evaluate("greedy", "random")
    low, high = compare(greedy, same).ci95
    assert low < 0 < high and high - low < (greedy.ci95[1] - greedy.ci95[0]) / 5
    weaker = compare(evaluate("random", "random"), greedy)
    assert weaker.ci95[0] < weaker.difference == -greedy.win_rate < weaker.ci95[1] < 0


@pytest.mark.parametrize(
    "change", [{"opponent": "random"}, {"rules": "malice"}, {"seed": 1}, {"games": 4}]
)
def test_a_comparison_refuses_other_terms(change):
    with pytest.raises(InputError, match=f"the same {next(iter(change))}"):
        compare(evaluate("greedy", games=2), evaluate("greedy", **{"games": 2, **change}))


@pytest.mark.parametrize(
    ("games", "message"), [(3, "even.*try 4"), (0, "from 2 to"), (10**12, "10,000,000")]
)
def test_a_bad_count_of_games_is_refused_at_once(games, message):
    with pytest.raises(InputError, match=message):
        evaluate("greedy", games=games)


JUNK = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 6),
    st.sampled_from([2**64, -(2**70), 10**400, np.zeros(3), np.int8(2), object(), int, Game]),
    st.floats(),
    st.text(max_size=8).filter(lambda text: ":" not in text),
    st.binary(max_size=3),
    st.lists(st.none() | st.integers() | st.just("random"), max_size=3),
    st.dictionaries(st.text(max_size=4), st.none() | st.integers(), max_size=2),
)
CALLS = {
    "agent": lambda x: evaluate(x, games=2),
    "opponent": lambda x: evaluate("greedy", x, games=2),
    **{
        name: lambda x, name=name: evaluate("greedy", **{"games": 2, name: x})
        for name in ["rules", "games", "seed", "max_actions", "threads", "sample"]
    },
    "episode": lambda x: evaluate("greedy", games=2).episode(x),
    "load_agent": load_agent,
    "load_agent rules": lambda x: load_agent("random", x),
    "load_agent seed": lambda x: load_agent(lowest_action, seed=x),
    "act": lambda x: load_agent(lowest_action).act(x),
    "compare": lambda x: compare(x, x),
    "rate": rate,
    "tournament": lambda x: tournament(x, games=2),
    "tournament games": lambda x: tournament(["random"], games=x),
}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:sample has no effect")
@pytest.mark.parametrize("call", CALLS)
@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(value=JUNK)
def test_any_argument_works_or_is_refused_with_a_short_message(call, value):
    try:
        assert CALLS[call](value) is not None
    except InputError as error:
        assert 10 < len(str(error)) < 400
