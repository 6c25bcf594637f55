"""Agents with `initial_state()`, and opponents that read the history."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest

from env.support import ID, assert_same, game_after, random_actions
from spite_agents import Explanation, evaluate, load_agent, tournament
from spite_agents.analysis.opinions import Explainer
from spite_agents.evaluation.match import play_turn
from spite_agents.loading import load_players
from spite_env import ENCODINGS, Game, InputError

RULES = "standard,payoff_size=2"


def own_decisions(game):
    episode = game.episode()
    past, count = episode.game(0), 0
    for action in episode.actions:
        count += past.to_move == game.to_move
        past.step(action)
    return count


def nth_choice(options, count):
    return options[-1 if count % 3 == 2 else 0]


class Historian:
    """It has no memory, and works out from the history what the others remember."""

    sees_hidden_cards = True  # Only the true deal can be played again.

    def act(self, game):
        slots = ENCODINGS["moves"].actions(game)
        return nth_choice(slots[slots >= 0], own_decisions(game))


class Counter:
    def initial_state(self):
        return []

    def act(self, game, state):
        slots = ENCODINGS["moves"].actions(game)
        state.append(game.to_move)
        assert set(state) == {game.to_move}
        return nth_choice(slots[slots >= 0], len(state) - 1), state


class BatchCounter:
    encoding = "moves"

    def initial_state(self):
        return np.zeros(2, int)

    def act_batch(self, observations, masks, states):
        pairs = zip(masks, states[:, 0], strict=True)
        return [nth_choice(np.flatnonzero(mask), count) for mask, count in pairs], states + 1


WITH_MEMORY = pytest.mark.parametrize("kind", [Counter, BatchCounter])


def actions_of(result):
    return [result.episode(index).actions for index in range(result.games)]


@WITH_MEMORY
def test_evaluation_keeps_a_state_for_each_game_and_seat(kind):
    agent, options = kind(), {"games": 6, "rules": RULES, "max_actions": 60}
    expected = evaluate(Historian(), Historian(), **options)
    assert actions_of(evaluate(agent, agent, **options)) == actions_of(expected)
    match = tournament({"first": agent, "second": agent}, **options).matches[0]
    assert actions_of(match) == actions_of(expected)


@WITH_MEMORY
@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_an_opponent_starts_each_game_afresh_and_a_copy_remembers(kind, mode):
    def run(opponent):
        envs = gym.make_vec(ID, 3, opponent=opponent, autoreset_mode=mode, max_actions=25)
        rng, results = np.random.default_rng(0), []
        for step in range(50):
            if step in (0, 30):
                results.append(envs.reset(seed=0))
            envs = pickle.loads(pickle.dumps(envs)) if step == 7 else envs
            results.append(envs.step(random_actions(results[-1][-1]["action_mask"], rng)))
        return results

    assert_same(run(kind()), run(Historian()))


def test_an_opponent_that_comes_later_reads_the_history_of_its_own_games():
    envs = gym.make_vec(ID, 4, max_actions=20)
    _, infos = envs.reset(seed=0)
    infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
    seen = []

    class Reader:
        sees_hidden_cards = True

        def act(self, game):
            seen.append(game.episode().game().position() == game.position())
            return game.legal_actions()[0]

    envs.set_opponent(Reader())
    with pytest.raises(InputError, match="does not keep its actions"):
        envs.game(0).episode()
    for _ in range(40):
        infos = envs.step(infos["action_mask"].argmax(axis=1))[-1]
    assert len(seen) > 10 and all(seen)


@WITH_MEMORY
def test_a_loaded_agent_takes_and_gives_its_state(kind):
    agent, game = copy.deepcopy(load_agent(kind())), Game(seed=0)
    states = [agent.initial_state(), agent.initial_state()]
    for _ in range(12):
        action, states[game.to_move] = agent.act(game, states[game.to_move])
        assert action == Historian().act(game)
        game.step(action)


@WITH_MEMORY
def test_replays_and_games_by_hand_bring_it_up_to_date(kind):
    judge, ((player,), _) = Explainer(load_agent(kind())), load_players([kind()], None)
    for steps in 3, 4, 5, 6, 20, 21, 8:
        game = game_after(steps)
        assert judge.opinion(game, steps).choice == Historian().act(game)
        assert play_turn(game, player, ("a", "b"), {})[0] == Historian().act(game)


def test_a_game_by_hand_carries_the_state_that_the_agent_really_had():
    class Dice(Counter):
        def act(self, game, state):
            action = int(rng.choice(game.legal_actions()))
            return action, [*state, action]

    rng, game, memory, played = np.random.default_rng(0), Game(seed=0), {}, []
    seat, ((player,), _) = game.to_move, load_players([Dice()], None)
    for _ in range(12):
        is_own = game.to_move == seat
        actions = (
            play_turn(game, player, ("a", "b"), memory) if is_own else game.legal_actions()[-1:]
        )
        played += actions * is_own
        for action in actions:
            game.step(action)
    assert memory == {seat: played}


def test_explain_is_given_the_state_too():
    class Talker(Counter):
        def explain(self, game, state):
            return Explanation(scores={game.legal_actions()[0]: 1}, value=len(state))

    game = game_after(15)
    assert Explainer(load_agent(Talker())).opinion(game, 15).explanation.value == own_decisions(
        game
    )
    Talker.explain = lambda self, game: Explanation(scores={}, value=7)
    assert Explainer(load_agent(Talker())).opinion(game, 15).explanation.value == 7


def test_mistakes_in_the_protocol_are_named():
    class Forgets(Counter):
        def act(self, game, state):
            return game.legal_actions()[0]

    class Reshapes(BatchCounter):
        def act_batch(self, observations, masks, states):
            return masks.argmax(axis=1), states[:, 0]

    class Ragged(BatchCounter):
        def initial_state(self):
            return np.zeros(2), np.zeros(3)

    class Uninitialised(BatchCounter):
        initial_state = None

    with pytest.raises(InputError, match="a state is one array"):
        evaluate(Ragged(), games=2)
    with pytest.raises(InputError, match=r"it needs initial_state\(\)"):
        evaluate(Uninitialised(), games=2)
    with pytest.raises(InputError, match="must return its choice and a state"):
        evaluate(Forgets(), games=2)
    with pytest.raises(InputError, match=r"expected states of shape \(\d, 2\)"):
        evaluate(Reshapes(), games=2)
    with pytest.raises(InputError, match=r"has memory: pass it a state"):
        load_agent(BatchCounter()).act(Game())


def test_an_agent_whose_act_takes_no_state_is_refused():
    class Unrelated(Historian):
        def initial_state(self):
            return None

    with pytest.raises(InputError, match="takes no state"):
        evaluate(Unrelated(), games=2)
