"""A fingerprint changes with all that changes play, and with nothing else."""

import functools
import gc
import json
import shutil
import time
import weakref
from pathlib import Path

import numpy as np
import pytest

from paths import FIXTURES
from spite_agents import Evaluation, compare, evaluate, load_agent, rate, review
from spite_agents.user_code.fingerprints import fingerprint
from spite_env import Game, InputError
from spite_env.play.adapters import adapt

SHORT = {"rules": "payoff_size=3", "games": 4}
BOT = """
import pathlib
import numpy as np
from habits import INDEX

WEIGHTS = np.load(pathlib.Path(__file__).with_name("weights.npy"))

def act(observation, mask):
    from parts import late
    return mask.nonzero()[0][INDEX * late.SIGN * int(WEIGHTS[0])]
"""


@pytest.fixture
def bot():
    Path("lab/parts").mkdir(parents=True)
    Path("lab/bot.py").write_text(BOT)
    Path("lab/habits.py").write_text("INDEX = 0")
    Path("lab/parts/late.py").write_text("SIGN = -1")
    Path("lab/unrelated.py").write_text("")
    np.save("lab/weights.npy", [1.0])
    return "lab/bot.py:act"


def of(spec, **options):
    return fingerprint(adapt(load_agent(spec, **options)))


@pytest.mark.parametrize("file", ["bot.py", "habits.py", "parts/late.py"])
def test_it_follows_every_file_that_is_imported_at_any_time(bot, file):
    before = of(bot)
    Path("lab/unrelated.py").write_text("x = 1")
    assert of(bot) == before
    with Path("lab", file).open("a") as source:
        source.write("\nx = 1")
    assert of(bot) != before


def test_it_follows_the_weights_that_are_loaded_but_not_the_folder_or_line_ends(bot):
    for copy in "moved", "retrained":
        shutil.copytree("lab", copy)
    Path("moved/bot.py").write_bytes(BOT.replace("\n", "\r\n").encode())
    np.save("retrained/weights.npy", [0.0])
    assert of(bot) == of("moved/bot.py:act") != of("retrained/bot.py:act")


def test_an_edited_bot_plays_as_edited_in_the_same_process(bot):
    game = Game(seed=1)
    assert load_agent(bot).act(game) == game.legal_actions()[0]
    Path("lab/habits.py").write_text("INDEX = 1")
    assert load_agent(bot).act(game) == game.legal_actions()[-1]


class Tuned:
    def __init__(self, index, weights=(1.0,)):
        self.index, self.weights, self.made = index, np.array(weights), time.time()
        self.calls, self.plan, self.counts = 0, [], np.zeros(142)
        self.generator = np.random.default_rng()

    def retune(self, index):
        self.index = index

    def act(self, game):
        action = game.legal_actions()[self.index]
        self.calls += 1
        self.plan.append(action)
        self.counts[action] += self.weights[0] + self.generator.random()
        return action


def nth(index, observation, mask):
    return mask.nonzero()[0][index]


def closure(index):
    return lambda observation, mask: nth(index, observation, mask)


@pytest.mark.parametrize(
    "make",
    [Tuned, closure, lambda n: functools.partial(nth, n), lambda n: Tuned(0, [n])],
    ids=["attribute", "closure", "partial", "array"],
)
def test_a_live_opponent_is_paired_across_its_play_but_not_across_its_settings(make):
    opponent = make(0)
    first = evaluate("greedy", opponent, **SHORT)
    for same in opponent, make(0):
        assert compare(first, evaluate("greedy", same, **SHORT)).difference == 0
    other = evaluate("random", make(-1), **SHORT)
    for pair in compare, lambda *results: rate(results):
        with pytest.raises(InputError, match="has changed between these evaluations"):
            pair(first, other)


def test_a_setting_that_is_changed_from_outside_counts():
    opponent = Tuned(0)
    before = of(opponent)
    opponent.retune(-1)
    assert of(opponent) != before


def test_a_live_network_follows_its_weights():
    torch = pytest.importorskip("torch")
    from spite_train.integrations.torch import as_agent

    network = torch.nn.Linear(601, 142)
    agents = as_agent(network), lambda seen, mask: (network(seen) * mask).argmax()
    before = list(map(of, agents))
    network.eval()
    assert list(map(of, agents)) == before
    network.bias.data[0] += 1
    assert set(map(of, agents)).isdisjoint(before)


def test_a_model_goes_by_its_weights_and_by_whether_it_samples():
    shutil.copytree(FIXTURES / "moves-model-v1", "copy")
    assert of("copy") == of(FIXTURES / "moves-model-v1") != of(FIXTURES / "relative-model-v1")
    assert of("copy") != of("copy", sample=True)
    assert of("champion") != of("champion", rules="malice") != of("search", rules="malice")


def test_those_that_were_saved_are_still_those_of_their_agents():
    saved = Evaluation.load(FIXTURES / "saved-evaluation-v1-fingerprints.json")
    now = of(FIXTURES / "moves-model-v1", sample=True), of(f"{FIXTURES}/bot.py:act")
    assert (saved.fingerprints, saved.samples) == (now, (True, False))


def test_a_review_refuses_an_agent_that_has_changed_since_its_evaluation(bot):
    result = evaluate(bot, **SHORT)
    Path("lab/habits.py").write_text("INDEX = 1")
    with pytest.raises(InputError, match=r"lab/bot\.py:act has changed since"):
        review(result, trust_code=True)


def test_a_file_without_them_says_what_cannot_be_checked(bot):
    result = evaluate("greedy", bot, **SHORT)
    result.save("old.json")
    content = json.loads(Path("old.json").read_text())
    del content["fingerprints"], content["samples"]
    Path("old.json").write_text(json.dumps(content))
    with pytest.warns(UserWarning, match=r"no fingerprint of lab/bot\.py:act"):
        assert compare(Evaluation.load("old.json"), result).difference == 0


class Table:
    """It could learn, and reads its table in a way that could write to it."""

    def __init__(self, sign, training=False):
        self.values, self.training = {action: sign * action for action in range(142)}, training
        self.started, self.memo, self.scratch = time.perf_counter(), {}, np.zeros(142)

    def update(self, action):
        self.values[action] += 1

    def act(self, game):
        memo, action = self.memo, max(game.legal_actions(), key=self.values.setdefault)
        memo[game.seed], self.last = time.perf_counter() - self.started, action
        np.add(self.scratch, 1, out=self.scratch)
        return self.update(action) or action if self.training else action


def picking(choose):
    return lambda observation, mask: choose(mask.nonzero()[0])


def fitted(slope):
    line = np.polynomial.Polynomial([0, slope])
    return lambda observation, mask: max(mask.nonzero()[0], key=line)


@pytest.mark.parametrize(
    ("make", "one", "other"), [(Table, 1, -1), (picking, min, np.max), (fitted, 1, -1)]
)
def test_only_what_play_is_seen_to_change_is_left_out(make, one, other):
    before = of(agent := make(one))
    evaluate(agent, **SHORT)
    agent.act(Game(seed=9)) if make is Table else None  # As in an environment.
    assert before == of(agent) == of(make(one)) != of(make(other))


def test_a_table_that_is_trained_between_evaluations_has_changed():
    first = evaluate("greedy", agent := Table(1), **SHORT)
    agent.update(3)
    with pytest.raises(InputError, match=r"has changed.*fingerprint = 'v1'"):
        compare(first, evaluate("greedy", agent, **SHORT))


def test_an_agent_may_name_its_own_version():
    first, second, third = Table(1), Table(-1), Table(1)
    first.fingerprint, second.fingerprint, third.fingerprint = "v1", "v1", "v2"
    assert of(first) == of(second) != of(third)


@pytest.mark.slow
def test_an_agent_that_has_played_is_not_kept_alive():
    evaluate(agent := Table(1), **SHORT)
    reference = weakref.ref(agent)
    del agent
    gc.collect()
    assert reference() is None


def test_a_module_that_the_user_imported_before_an_edit_is_imported_again(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    text = "class Bot:\n    def act(self, game): return game.legal_actions()[{}]"
    Path("early.py").write_text(text.format(0))
    module, game = __import__("early"), Game(seed=1)
    assert type(load_agent("early:Bot").agent) is module.Bot
    Path("late.py").write_text(text.format(0))
    __import__("late")
    Path("late.py").write_text(text.format(-1))
    assert load_agent("late:Bot").act(game) == game.legal_actions()[-1]
