from spite_agents import load_agent
from spite_agents.user_code.scripts import find_code
from spite_train.config.loading import load_config
from spite_train.run.pool import Pool

SMALL = {
    "env": {"encoding": "relative", "rules": "standard,payoff_size=3", "progress_reward": 0.2},
    "ppo": {"n_envs": 32, "n_steps": 24, "batch_size": 768, "lead_reward": 0, "optimizer": "adam"},
}


def learner(overrides=None, initial=None):
    from spite_train.algorithms.ppo.algorithm import PPO

    config = load_config(SMALL, overrides)
    code = {role: find_code(spec) for role, spec in config.ppo.code_specs().items() if spec}
    ppo = PPO(config, initial, code)
    ppo.set_opponent(Pool(config, load_agent).opponent([]))
    ppo.start()
    return ppo
