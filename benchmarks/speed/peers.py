"""Other card-game environments, as work to time. They come with the `bench` extra."""

import math
import os
import random
from typing import Any, NamedTuple

from benchmarks.measuring import Workload
from benchmarks.sampling import choose
from benchmarks.workloads import STEPS_A_CALL, aec_loop


class Peer(NamedTuple):
    name: str
    observation_size: int | None
    work: Workload


def open_spiel_playouts() -> Peer:
    import pyspiel

    game = pyspiel.load_game("crazy_eights")
    bots = [pyspiel.make_uniform_random_bot(seat, seat) for seat in range(game.num_players())]

    def work() -> int:
        moves = 0
        for _ in range(50):
            state = game.new_initial_state()
            pyspiel.evaluate_bots(state, bots, random.getrandbits(31))
            moves += state.move_number()
        return moves

    return Peer("OpenSpiel `crazy_eights`, random playouts in C++, chance moves too", None, work)


def open_spiel_steps() -> Peer:
    import pyspiel

    game = pyspiel.load_game("crazy_eights")

    def work() -> int:
        steps = 0
        while steps < STEPS_A_CALL:
            state = game.new_initial_state()
            while not state.is_terminal():
                if not state.is_chance_node():
                    state.observation_tensor()
                    steps += 1
                state.apply_action(choose(state.legal_actions()))
        return steps

    name = "OpenSpiel `crazy_eights`, one game stepped from Python"
    return Peer(name, game.observation_tensor_size(), work)


def pgx_batch(game: Any, size: int = 1024) -> Peer:
    """Pgx's own `auto_reset` deals every row on every step, which is several times slower.

    Here ended rows restart from a spare batch, which is dealt anew for each batch of games played.
    """
    os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    import pgx

    env = pgx.make(game)

    @jax.jit
    def deal(key: Any) -> Any:
        return jax.vmap(env.init)(jax.random.split(key, size))

    @jax.vmap
    def step_or_restart(state: Any, spare: Any, action: Any, key: Any) -> tuple[Any, Any]:
        state = env.step(state, action, key)
        return jax.lax.cond(state.terminated, lambda: spare, lambda: state), state.terminated

    @jax.jit
    def step(state: Any, spare: Any, key: Any) -> tuple[Any, Any, Any]:
        key, for_actions, for_steps = jax.random.split(key, 3)
        running = state.legal_action_mask.cumsum(axis=1)
        drawn = jax.random.uniform(for_actions, (size, 1)) * running[:, -1:]
        actions = (running <= drawn).sum(axis=1)
        state, ended = step_or_restart(state, spare, actions, jax.random.split(for_steps, size))
        return state, ended.sum(), key

    key = jax.random.PRNGKey(0)
    state = deal(key)

    def work() -> int:
        nonlocal state, key
        spare, finished, steps = deal(key), 0, 0
        while finished < size:
            state, ended, key = step(state, spare, key)
            finished, steps = finished + int(ended), steps + size
        return steps

    return Peer(f"Pgx `{game}`, {size:,} games, jitted", math.prod(env.observation_shape), work)


def tictactoe() -> Peer:
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    from pettingzoo.classic.tictactoe.tictactoe import env as make

    env = make()
    shape = env.observation_space("player_1")["observation"].shape
    return Peer("PettingZoo `tictactoe`", math.prod(shape), aec_loop(env))


def uno() -> Peer:
    import rlcard

    env = rlcard.make("uno", {"seed": 0})

    def work() -> int:
        steps = 0
        while steps < STEPS_A_CALL:
            state, _ = env.reset()
            while not env.is_over():
                state, _ = env.step(choose(list(state["legal_actions"])))
                steps += 1
        return steps

    return Peer("RLCard `uno`, either player's steps", math.prod(env.state_shape[0]), work)
