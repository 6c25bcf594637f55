"""Whatever the parsers and the public methods are given, they work or refuse it cleanly."""

import contextlib
import copy
import inspect
import json

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spite_env
from env.engine.plain_rules import TWO_DECKS, every_card
from env.support import ID, any_switches, game_after, greedy, make, seeded
from paths import FIXTURES
from spite_env import Episode, Game, GameBatch, InputError, Rules

pytestmark = pytest.mark.filterwarnings("ignore:action .* is illegal")

EPISODE = (FIXTURES / "episode-v1.json").read_bytes()
POSITION = game_after(70, "malice").position()
ODDITIES = [
    *(None, True, -1, 0, 1, 2, 142, 256, 2**63, 2**64, -(2**70), 10**5000),
    *(0.0, 1.5, float("nan"), 1j, "", "0", "\0", "\ud800", b"ab", object(), Game, range(2)),
    *([], [0], [0, 1], [-1, 500], [[0], [1, 2]], [None, None], (1, "a"), {}, {1: 2}, {0, 1}),
    *({"position": 3}, {"position": {}}, {"reset_mask": [1, 1]}, {"base": []}),
    *(np.int8(-3), np.float32(1), np.bool_(True), np.array(1), np.array(1.0), np.array([])),
    *(
        np.array([1, 0])[::-1],
        np.array([2**64 - 1] * 2),
        np.zeros((2, 2), int),
        np.array(["a"] * 2),
    ),
]

any_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=3)
    | st.sampled_from(["AH", "KS", "malice"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


def places(value):
    """Each (container, key) inside a JSON value."""
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value))[:5]:
            yield value, key
            yield from places(value[key])


@st.composite
def damaged(draw, original):
    value = copy.deepcopy(original)
    container, key = draw(st.sampled_from(list(places(value))))
    if draw(st.booleans()):
        container[key] = draw(any_json)
    else:
        del container[key]
    return value


def assert_playable(game):
    for _ in range(25):
        assert 0 <= game.observe(0).min() <= game.observe(1).max() <= 1
        if not game.is_over:
            game.step(greedy(game))
    assert every_card(game.resample(0, seed=0).position()) == TWO_DECKS
    Game.from_position(game.position(), game.rules)


def play_if_accepted(load):
    try:
        game = load()
    except InputError:
        return
    assert_playable(game)


@seeded(200)
@given(damaged(POSITION))
def test_a_damaged_position(position):
    play_if_accepted(lambda: Game.from_position(position, "malice"))


@seeded(100)
@given(any_switches, st.randoms(use_true_random=True))
def test_a_position_with_its_cards_anywhere(switches, rng):
    position = Game(vars(switches), 0).position()
    piles = [position["stock"]]
    piles += [pile for who in position["players"] for pile in (who["payoff"], *who["discards"])]
    for _ in range(3):
        source, target = rng.sample(piles, 2)
        for card in source[: rng.choice([3, 100])]:
            if card[0] != "K" or not switches.bonus_kings:
                source.remove(card)
                target.append(card)
    play_if_accepted(lambda: Game.from_position(position, vars(switches)))


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("episodes") / "episode.json"


@seeded(200)
@given(
    damaged(json.loads(EPISODE)).map(lambda content: json.dumps(content).encode())
    | st.builds(
        lambda place, junk: EPISODE[:place] + junk + EPISODE[place + 1 :],
        st.integers(0, len(EPISODE)),
        st.binary(max_size=3),
    )
)
def test_a_damaged_episode(path, content):
    path.write_bytes(content)
    play_if_accepted(lambda: Episode.load(path).game(0))


WORDS = st.sampled_from(["malice", "base", "payoff_size", "recycle", "=", ",", "3", "²", "on", " "])


@seeded(150)
@given(st.lists(WORDS).map("".join) | st.text() | damaged(Rules().to_dict()))
def test_damaged_rules(rules):
    play_if_accepted(lambda: Game(rules, 0))


@seeded(40)
@given(any_switches)
def test_rules_read_their_own_text(switches):
    rules = Rules(**vars(switches))
    assert Rules.parse(str(rules)) == rules


def started(env):
    env.reset(seed=0)
    return env


SUBJECTS = {
    "game": lambda: game_after(10),
    "finished game": lambda: Episode(rules="standard", seed=0, position=FINISHED).game(),
    "episode": lambda: game_after(10).episode(),
    "batch": lambda: GameBatch(2, seed=0, record=True),
    "aec": lambda: started(spite_env.env(render_mode="ansi")),
    "aec before reset": lambda: spite_env.env(render_mode="ansi"),
    "single": lambda: started(make(render_mode="ansi")),
    "single before reset": lambda: make(render_mode="ansi"),
    "vector": lambda: started(gym.make_vec(ID, 2, render_mode="ansi", record=True)),
    "vector before reset": lambda: gym.make_vec(ID, 2, render_mode="ansi", record=True),
}
FINISHED = game_after(2000).position()


def try_oddities(function, usual=None, extra=()):
    """Give each parameter each oddity in turn. The others get their usual value, else 0."""
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    usual = {each.name: 0 for each in named if each.default is each.empty} | (usual or {})
    # The `observe` of PettingZoo's `last` goes by truth, as it does there.
    names = [each.name for each in named if each.name != "observe"] + list(extra)
    for changed in [{}] + [{name: oddity} for name in names for oddity in ODDITIES]:
        with contextlib.suppress(InputError, OSError):
            function(**usual | changed)


@pytest.mark.parametrize("subject", SUBJECTS)
def test_every_public_method(subject, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    methods = [
        name
        for name, member in vars(type(SUBJECTS[subject]())).items()
        if not name.startswith("_") and inspect.isroutine(member) and hasattr(member, "__name__")
    ]
    assert len(methods) >= 3
    for name in methods:
        try_oddities(getattr(SUBJECTS[subject](), name))


def test_every_constructor_and_function():
    shared = ["rules", "opponent", "seat", "max_actions", "draw_reward", "illegal_action"]
    try_oddities(Game)
    try_oddities(Rules)
    try_oddities(Rules.parse)
    try_oddities(Episode, {"rules": "standard"})
    try_oddities(GameBatch, {"size": 2})
    try_oddities(spite_env.env)
    try_oddities(type(make()), extra=shared)
    try_oddities(type(gym.make_vec(ID, 1)), extra=shared)
    try_oddities(spite_env.encode_action, {"kind": "build", "target": 0})
    try_oddities(spite_env.decode_action)
