"""sb3-contrib's MaskablePPO on the native batch: train, keep the best, load it, evaluate."""

import argparse
from pathlib import Path

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.vec_env import VecMonitor

import spite_agents
import spite_train

GAMES = 256


def make_envs(**keywords):
    keywords |= {"encoding": "relative", "illegal_action": "raise"}
    return VecMonitor(spite_train.make_sb3_vec_env(GAMES, **keywords))


def train(steps, seed=0, folder=Path("runs/sb3_maskable_ppo")):
    envs = make_envs(progress_reward=0.2)
    model = MaskablePPO(
        "MlpPolicy",
        envs,
        learning_rate=2e-3,
        n_steps=32,
        batch_size=1024,
        n_epochs=2,
        gamma=0.997,
        gae_lambda=0.8,
        seed=seed,
    )
    # SB3's plain EvalCallback passes no masks, so every game of its evaluations is forfeited.
    keep_best = MaskableEvalCallback(
        make_envs(seed=seed + 1),
        n_eval_episodes=4 * GAMES,
        eval_freq=max(steps // GAMES // 4, 1),
        best_model_save_path=str(folder),
    )
    model.learn(steps, callback=keep_best)
    return MaskablePPO.load(folder / "best_model.zip") if steps else model


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_500_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
