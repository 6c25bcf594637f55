"""Two threads, or an interruption, never leave games in a state that plays on wrongly."""

import copy
import itertools
import sys
import threading
from concurrent.futures import CancelledError

import gymnasium as gym
import pytest

import spite_env
from env.support import ID, greedy, make
from spite_env import Game, GameBatch, InputError
from spite_env.jit.threads import for_chunks, raise_if_stopped
from spite_train import make_sb3_vec_env


def ready(env):
    env.reset()
    return env


def highest(masks):
    """A discard, which brings on the opponent's reply."""
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(-1)


# How to make each, and its next actions.
KINDS = {
    "game": (Game, greedy),
    "aec": (lambda: ready(spite_env.env()), lambda env: greedy(env.game)),
    "single": (lambda: ready(make()), lambda env: highest(env.action_masks())),
    "vector": (lambda: ready(gym.make_vec(ID, 3)), lambda envs: highest(envs.action_masks())),
    "sb3": (lambda: ready(make_sb3_vec_env(3)), lambda envs: highest(envs.action_masks())),
    "batch": (lambda: GameBatch(3), lambda batch: highest(batch.action_mask())),
}


def games_in(thing):
    games = getattr(thing, "_batch", None)
    return (games.games if games else thing._games).records["game"].copy()


def at_line(count, event, call):
    """Run `call`, and `event` before the count-th line of ours. Tells whether it came to that."""
    lines, before = itertools.count(), sys.gettrace()

    def trace(frame, kind, _):
        name = frame.f_globals.get("__name__", "")
        if not name.startswith("spite_"):
            return None
        # Python hears no signal between the end of a `with` block and its exit, but does trace it.
        is_exit = frame.f_code.co_name == "change"
        if kind == "line" and not is_exit and next(lines) == count:
            event()
        return trace

    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(before)
    return next(lines) > count


@pytest.mark.parametrize("kind", KINDS)
def test_a_second_thread_is_refused_and_changes_nothing(kind):
    start, choose = KINDS[kind]
    thing, outcomes = start(), []
    guard = thing._games.guard if kind == "game" else thing._guard
    alone, actions = copy.deepcopy(thing), choose(thing)
    alone.step(actions)

    def intrude():
        for call in [lambda: thing.step(actions), *([] if kind == "game" else [thing.reset])]:
            with pytest.raises(InputError, match="another thread") as caught:
                call()
            outcomes.append(caught)

    def in_mid_step():
        thread = threading.Thread(target=intrude)
        thread.start()
        thread.join()

    def trace(frame, *_):
        if guard.is_changing and not outcomes:
            in_mid_step()

    sys.setprofile(trace)
    try:
        thing.step(actions)
    finally:
        sys.setprofile(None)
    assert len(outcomes) == (1 if kind == "game" else 2)
    assert (games_in(thing) == games_in(alone)).all()
    thing.step(choose(thing))


def test_a_reader_in_another_thread_waits_for_the_step_and_the_opponent_may_look():
    seen, readers = [], []

    def opponent(_observation, mask):
        if envs_are_made and not readers:
            readers.append(threading.Thread(target=lambda: seen.append(envs.game(0).position())))
            readers[0].start()
            readers[0].join(0.05)
            assert envs.game(0).to_move == 1
        return mask.argmax()

    envs_are_made = False
    envs = ready(gym.make_vec(ID, 1, opponent=opponent, seat=0))
    envs_are_made = True
    envs.step(highest(envs.action_masks()))
    readers[0].join()
    assert seen == [envs.game(0).position()]


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("kind", KINDS)
def test_after_ctrl_c_at_any_line_of_a_step_it_is_sound_or_refuses_until_reset(kind):
    start, choose = KINDS[kind]
    original = start()
    actions, stepped, refusals = choose(original), copy.deepcopy(original), 0
    stepped.step(actions)
    for count in itertools.count():
        thing = copy.deepcopy(original)
        try:
            at_line(count, interrupt, lambda thing=thing: thing.step(actions))
            break
        except KeyboardInterrupt:
            left = games_in(thing)
        try:
            thing.step(choose(thing))
        except InputError as error:
            assert "call reset()" in str(error)
            refusals += 1
            thing.reset()
            thing.step(choose(thing))
        else:
            untouched = (left == games_in(original)).all()
            assert untouched or (kind == "game" and (left == games_in(stepped)).all())
    assert count > 3 and (refusals > 0) == (kind != "game")


def test_ctrl_c_while_a_position_is_laid_out_leaves_whole_games():
    position = Game(seed=1).position()
    for count in range(0, 10_000, 97):
        env = ready(spite_env.env())
        try:
            at_line(count, interrupt, lambda env=env: env.reset(options={"position": position}))
        except KeyboardInterrupt:
            assert Game.from_position(env.game.position()).legal_actions()


def test_only_a_reset_of_every_row_mends_a_batch_and_a_copy_needs_one_too():
    envs = ready(gym.make_vec(ID, 2))
    with pytest.raises(KeyboardInterrupt):
        at_line(20, interrupt, lambda: envs.step([72, 72]))
    twin = copy.deepcopy(envs)
    for call in (
        envs.action_masks,
        twin.action_masks,
        lambda: envs.reset(options={"reset_mask": [0]}),
    ):
        with pytest.raises(InputError, match="for all the games"):
            call()
    with pytest.raises(InputError, match="seed"):
        envs.reset(seed=-1)
    with pytest.raises(InputError, match="for all the games"):
        envs.step([72, 72])
    assert ready(envs).action_masks().any()


def test_an_interrupted_caller_stops_its_helpers_and_waits_for_them():
    started, ended = threading.Event(), []

    def work(part):
        if part.start == 0:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        with pytest.raises(CancelledError):
            while True:
                raise_if_stopped()
        ended.append(part)

    with pytest.raises(KeyboardInterrupt):
        for_chunks(work, 2, 1, 2)
    assert ended == [slice(1, 2)]
