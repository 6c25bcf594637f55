"""Masked PPO in TorchRL, with its own MLP, against greedy, on the native batch."""

import argparse

import torch
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

import spite_agents
from spite_train.integrations.torchrl import as_agent, make_env

GAMES, HORIZON, MINIBATCH, EPOCHS, RATE = 256, 32, 1024, 2, 4e-3


def train(steps, seed=0):
    torch.manual_seed(seed)
    env = make_env(GAMES, encoding="relative", progress_reward=0.2, illegal_action="raise")
    env.set_seed(seed)
    inputs, slots = (env.observation_spec[key].shape[-1] for key in ("observation", "action_mask"))
    actor = ProbabilisticActor(
        TensorDictModule(MLP(inputs, slots, num_cells=[64, 64]), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(MLP(inputs, 1, num_cells=[64, 64]))
    advantage = GAE(gamma=0.997, lmbda=0.8, value_network=critic)
    ppo = ClipPPOLoss(
        actor, critic, entropy_coeff=0.005, normalize_advantage=True, functional=False
    )
    optimizer = torch.optim.Adam(ppo.parameters(), RATE, eps=1e-5)
    collector = Collector(
        env, actor, frames_per_batch=GAMES * HORIZON, auto_register_policy_transforms=False
    )
    for done, rollout in zip(range(0, steps, GAMES * HORIZON), collector, strict=False):
        optimizer.param_groups[0]["lr"] = RATE * (1 - done / steps)
        with torch.no_grad():
            moves = advantage(rollout).exclude("next").reshape(-1)
        for _ in range(EPOCHS):
            for rows in torch.randperm(len(moves)).split(MINIBATCH):
                losses = ppo(moves[rows])
                optimizer.zero_grad()
                (
                    losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]
                ).backward()
                torch.nn.utils.clip_grad_norm_(ppo.parameters(), 0.5)
                optimizer.step()
    collector.shutdown()
    return as_agent(actor, encoding="relative")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000, help="training steps")
    parser.add_argument("--games", type=int, default=2000, help="games of the final evaluation")
    arguments = parser.parse_args()
    agent = train(arguments.steps)
    result = spite_agents.evaluate(agent, "greedy", games=arguments.games, seed=2026)
    print(f"{result.wins} wins, {result.losses} losses, {result.draws} draws against greedy")
