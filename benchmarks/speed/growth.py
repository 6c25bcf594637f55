"""Time and memory at a large size of each input, and at ten times that."""

import contextlib
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym

from benchmarks.measuring import print_table
from spite_env import Episode, Game, GameBatch, InputError, decode_action
from spite_env.engine.actions import PAYOFF
from spite_env.play.compiled import Greedy


def start_vector_env(size: int, _path: Path) -> None:
    envs = gym.make_vec("SpiteMalice-v0", num_envs=size)
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))


def start_recording(max_actions: int, _path: Path) -> None:
    GameBatch(64, max_actions=max_actions, record=True).observe()


def play_save_and_load(actions: int, path: Path) -> None:
    """Greedy that passes over its payoff card makes for a long game."""
    game, greedy = Game("standard,payoff_size=1", seed=1), Greedy(seed=0)
    for _ in range(actions):
        choices = [greedy.act(game), *game.legal_actions()]
        game.step(next(action for action in choices if decode_action(action).source != PAYOFF))
    game.episode().save(path)
    Episode.load(path)


def refuse_junk(size: int, path: Path) -> None:
    path.write_text("[" + '{"a": "b"}, ' * (size // 12))
    with contextlib.suppress(InputError):
        Episode.load(path)


INPUTS: dict[str, tuple[Callable[[int, Path], None], int]] = {
    "games: make, reset and step a vector environment": (start_vector_env, 16_384),
    "`max_actions`: make a batch of 64 that records": (start_recording, 100_000),
    "actions: play, save and load an episode": (play_save_and_load, 200),
    "bytes: refuse a file that is no episode": (refuse_junk, 200_000),
}


def cost(work: Callable[[int, Path], None], size: int, path: Path) -> str:
    start = time.process_time()
    work(size, path)
    seconds = time.process_time() - start
    tracemalloc.start()
    work(size, path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{1e3 * seconds:.0f} ms, {peak / 1e6:.3g} MB"


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "episode.json"
        for name, (work, size) in INPUTS.items():
            work(10, path)
            rows.append([name, f"{size:,}", cost(work, size, path), cost(work, 10 * size, path)])
    print_table(["input", "size", "processor time, memory", "at ten times the size"], rows)


if __name__ == "__main__":
    main()
