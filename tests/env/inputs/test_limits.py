"""Past a limit, input is refused before any allocation. Below it, memory is in proportion."""

import tracemalloc

import gymnasium as gym
import pytest

import spite_env
from env.support import ID
from spite_env import Episode, GameBatch, InputError
from spite_env.inputs.limits import MAX_ACTIONS, MAX_BATCH, MAX_FILE_BYTES, MAX_THREADS


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "make",
    [
        lambda: GameBatch(MAX_BATCH + 1),
        lambda: GameBatch(10**5000),
        lambda: GameBatch(MAX_BATCH, max_actions=MAX_ACTIONS, record=True),
        lambda: GameBatch(MAX_BATCH, threads=MAX_THREADS + 1),
        lambda: gym.make_vec(ID, MAX_BATCH + 1),
        lambda: spite_env.env(max_actions=MAX_ACTIONS + 1),
        lambda: spite_env.env(draw_reward=float("inf")),
    ],
)
def test_too_much_is_refused_at_once(make):
    def refused():
        with pytest.raises(InputError, match=r"from .* to |limit"):
            make()

    assert peak_bytes(refused) < 500_000


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" " * (MAX_FILE_BYTES + 1), "larger than the limit"), ("[" * 10**6, "nested too deep")],
    ids=["size", "depth"],
)
def test_an_outsize_file_is_refused(tmp_path, text, cause):
    (tmp_path / "episode.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        Episode.load(tmp_path / "episode.json")


def test_a_vector_environment_takes_little_beyond_its_records():
    gym.make_vec(ID, 1)
    assert peak_bytes(lambda: gym.make_vec(ID, MAX_BATCH)) < 600 * MAX_BATCH


def test_memory_follows_the_size_and_not_the_steps():
    def run(size, steps):
        envs = gym.make_vec(ID, size, max_actions=20)
        _, info = envs.reset(seed=0)
        for _ in range(steps):
            info = envs.step(info["action_mask"].argmax(axis=1))[-1]

    run(1, 30)
    usual = peak_bytes(lambda: run(100, 30))
    assert peak_bytes(lambda: run(1000, 30)) < 11 * usual
    assert peak_bytes(lambda: run(100, 300)) < 1.1 * usual
