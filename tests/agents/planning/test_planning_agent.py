"""`planning_agent`, with `turn_endings` as its reference."""

import copy

import numpy as np
import pytest

from agents.planning.positions import after, play_turn, positions_of_a_game, table
from spite_agents import ENDINGS, evaluate, planning_agent, review, turn_endings
from spite_agents.user_code.fingerprints import fingerprint
from spite_env import Game, GameBatch, InputError, decode_action

pytestmark = pytest.mark.slow
WEIGHTS = np.random.default_rng(0).normal(0, 0.1, ENDINGS.observation_space.shape)
WEIGHTS[ENDINGS.features["lead"].at] = 3


def linear(observations):
    return (observations[:, : len(WEIGHTS)] * WEIGHTS).sum(1)


@pytest.mark.parametrize("rules", ["malice,payoff_size=6", "skipbo,players=4,payoff_size=4"])
def test_an_agent_follows_the_best_line_and_asks_once_for_all_games(rules):
    sizes = []
    agent = planning_agent(lambda x: sizes.append(len(x)) or linear(x), cap=32)
    batch = GameBatch(8, seed=0, rules=rules)
    first = len(turn_endings(batch, cap=32))
    batch.play_out(agent, turns=1)
    assert sizes[0] == first
    result = evaluate(agent, games=4, rules=rules)
    game, actions = result.episode(0).game(0), list(result.episode(0).actions)
    while actions:
        endings = turn_endings(game, cap=32)
        line = endings.actions(linear(endings.observations).argmax())
        line = line if game.to_move == 0 else actions[:1]
        assert actions[: len(line)] == line
        game, actions = after(game, line), actions[len(line) :]


def test_it_explains_each_move_by_its_best_ending():
    agent = planning_agent(linear)
    for game in positions_of_a_game("standard", seed=5, every=5)[:-1]:
        endings, explained = turn_endings(game), agent.explain(game)
        values = linear(endings.observations)
        assert list(explained.scores) == game.legal_actions()
        assert explained.scores[agent.act(game)] == max(explained.scores.values())
        assert explained.value >= values.max() - 1e-9
        for index in range(len(endings)):
            (action, *rest), value = endings.actions(index), values[index]
            assert rest or explained.scores[action] - explained.value == pytest.approx(
                value - values.max()
            )


def test_it_takes_a_win_whatever_its_values_and_scores_none_higher():
    agent = planning_agent(lambda x: -linear(x))
    game = table(
        own={"payoff": "2H", "hand": "AC 9C", "discards": ["AD"]},
        other={"payoff": "9S", "hand": "7C"},
    )
    scores = agent.explain(game).scores
    aces = [action for action in scores if decode_action(action).kind == "build"]
    assert len(aces) == 8 and min(map(scores.get, aces)) == pytest.approx(max(scores.values()))
    play_turn(agent, game)
    assert game.winner == 0


def test_in_cards_an_ended_game_has_its_true_value():
    game = table(own={"payoff": "AH", "hand": "9C"}, other={"payoff": "9S 8S", "hand": "7C"})
    values = [
        planning_agent(lambda x: 0 * linear(x), unit=x).explain(game).value for x in ("", "cards")
    ]
    assert values == [0, 2 + 4]


def test_as_its_own_judge_it_disputes_nothing(monkeypatch):
    monkeypatch.setattr("spite_agents.analysis.review.examples.TRIES", 0)
    agent, terms = planning_agent(linear, cap=6), {"games": 4, "rules": "skipbo,payoff_size=5"}
    assert not any(kind.per_game for kind in review(agent, judge=agent, **terms).kinds)
    assert any(kind.per_game for kind in review("random", judge=agent, **terms).kinds)


def test_a_torch_module_gets_tensors_in_eval_mode_and_is_followed_live():
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(len(WEIGHTS), 1, bias=False)
    layer.weight.data[0] = torch.tensor(WEIGHTS)
    network, game = torch.nn.Sequential(torch.nn.Dropout(0.9), layer), Game(seed=0)
    expected = planning_agent(linear).explain(game).value
    for value in network, network.forward, lambda x: layer(torch.from_numpy(x)):
        assert planning_agent(value).explain(game).value == pytest.approx(expected, abs=1e-4)
    agent = planning_agent(network)
    frozen, before = copy.deepcopy(agent), fingerprint(agent)
    layer.weight.data *= 2
    assert network.training and fingerprint(frozen) == before != fingerprint(agent)
    assert agent.explain(game).value == pytest.approx(2 * frozen.explain(game).value)
    assert fingerprint(planning_agent(network, cap=9)) != fingerprint(agent)
    with pytest.raises(InputError, match="only a torch module is given a tensor"):
        planning_agent(lambda x: layer(x)).act(game)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (3, "a function of the observations"),
        (lambda observations, masks: 0, "a function of the observations"),
        (dict, "pass an instance"),
        (lambda x: x.sum(), "a value for each of"),
        (lambda x: x, "a value for each of"),
        (lambda x: None, "a value for each of"),
        (lambda x: x[:, 0] * np.nan, "NaN"),
        (lambda x: 1 // 0, r"step \d+ of game \d.*ZeroDivisionError"),
    ],
)
def test_a_bad_value_function_is_explained(value, message):
    with pytest.raises(InputError, match=message):
        evaluate(planning_agent(value), games=2)
