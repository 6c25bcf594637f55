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
from env.engine.plain_rules import KING, every_card, packs, rank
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
    assert every_card(game.resample(0, seed=0).position()) == packs(game.rules)
    Game.from_position(game.position(), game.rules)


def verdicts(strategy, examples, load):
    """Plays each input that `load` accepts. Gives those, with their games, and those it refused."""
    accepted, refused = [], []

    @seeded(examples)
    @given(strategy)
    def attempt(value):
        try:
            game = load(value)
        except InputError:
            refused.append(value)
        else:
            accepted.append((value, game.copy()))
            assert_playable(game)

    attempt()
    return accepted, refused


def is_laid_out_as(position, game):
    laid = game.position()
    players = zip(laid["players"], position["players"], strict=True)
    is_alike = all(own[k] == given[k] for own, given in players for k in ("payoff", "discards"))
    return is_alike and laid["stock"] == position["stock"]


@pytest.mark.slow
def test_a_damaged_position():
    def load(position):
        return Game.from_position(position, "malice")

    accepted, refused = verdicts(st.just(POSITION) | damaged(POSITION), 200, load)
    assert len(refused) >= 100 and any(position != POSITION for position, _ in accepted)
    assert POSITION not in refused
    assert all(game.position()["stock"] == POSITION["stock"] for _, game in accepted)


@st.composite
def cards_anywhere(draw):
    switches, rng = draw(any_switches), draw(st.randoms(use_true_random=True))
    position = Game(vars(switches), 0).position()
    piles = [position["stock"]]
    piles += [pile for who in position["players"] for pile in (who["payoff"], *who["discards"])]
    for _ in range(3):
        source, target = rng.sample(piles, 2)
        for card in source[: rng.choice([3, 100])]:
            if rank(card) != KING or not switches.bonus_kings:
                source.remove(card)
                target.append(card)
    return position, vars(switches)


def test_a_position_with_its_cards_anywhere():
    accepted, refused = verdicts(cards_anywhere(), 100, lambda given: Game.from_position(*given))
    assert len(accepted) >= 50
    assert all(is_laid_out_as(position, game) for (position, _), game in accepted)
    for (
        position,
        switches,
    ) in refused:  # Moving cards about can spoil a position in only these ways.
        piles, mover = [who["payoff"] for who in position["players"]], position["to_move"]
        has_king_up = any(rank(pile[-1]) == KING for pile in piles if pile)
        has_other_won = not all(piles[:mover] + piles[mover + 1 :])
        assert has_other_won or (switches["bonus_kings"] and has_king_up)


@pytest.mark.slow
def test_a_damaged_episode(tmp_path):
    def load(content):
        (tmp_path / "episode.json").write_bytes(content)
        return Episode.load(tmp_path / "episode.json").game(0)

    in_json = damaged(json.loads(EPISODE)).map(lambda content: json.dumps(content).encode())
    in_bytes = st.builds(
        lambda place, junk: EPISODE[:place] + junk + EPISODE[place + 1 :],
        st.integers(0, len(EPISODE)),
        st.binary(max_size=3),
    )
    accepted, refused = verdicts(in_json | in_bytes, 200, load)
    assert len(accepted) >= 10 and len(refused) >= 100
    assert {game.seed for _, game in accepted} == {json.loads(EPISODE)["seed"]}


def test_damaged_rules():
    words = st.sampled_from(["malice", "base", "payoff_size", "recycle", "=", ",", "3", "²", " "])
    any_rules = st.lists(words).map("".join) | st.text() | damaged(Rules().to_dict())
    accepted, refused = verdicts(any_rules, 150, lambda rules: Game(rules, 0))
    assert len(accepted) >= 10 and len(refused) >= 50
    for rules, game in accepted:
        if isinstance(rules, dict) and len(rules) < len(Rules().to_dict()):
            assert game.rules == Rules()  # A switch that is left out has its default.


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
    """Give each parameter each oddity in turn. The others get their usual value, else 0.

    Gives the changes that it accepted.
    """
    parameters = inspect.signature(function).parameters.values()
    named = [each for each in parameters if each.kind is not each.VAR_KEYWORD]
    usual = {each.name: 0 for each in named if each.default is each.empty} | (usual or {})
    # The `observe` of PettingZoo's `last` goes by truth, and `max_iter` is read late, as there.
    names = [each.name for each in named if each.name not in ("observe", "max_iter")] + list(extra)
    accepted = []
    for changed in [{}] + [{name: oddity} for name in names for oddity in ODDITIES]:
        with contextlib.suppress(InputError, OSError):
            function(**usual | changed)
            accepted.append(changed)
    assert not names or len(accepted) <= len(names) * len(ODDITIES), "it refuses nothing"
    return accepted


@pytest.mark.parametrize("subject", SUBJECTS)
def test_every_public_method(subject, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    methods = [
        name
        for name, member in vars(type(SUBJECTS[subject]())).items()
        if not name.startswith("_") and inspect.isroutine(member) and hasattr(member, "__name__")
    ]
    assert len(methods) >= 3
    working = [name for name in methods if try_oddities(getattr(SUBJECTS[subject](), name))]
    assert "reset" in working if "before" in subject else len(working) > len(methods) / 2


def test_every_constructor_and_function():
    shared = ["rules", "opponent", "seat", "max_actions", "draw_reward", "illegal_action"]
    assert try_oddities(Game)
    assert try_oddities(Rules)
    assert try_oddities(Rules.parse)
    assert try_oddities(Episode, {"rules": "standard"})
    assert try_oddities(GameBatch, {"size": 2})
    assert try_oddities(spite_env.env)
    assert try_oddities(type(make()), extra=shared)
    assert try_oddities(type(gym.make_vec(ID, 1)), extra=shared)
    assert try_oddities(spite_env.encode_action, {"kind": "build", "target": 0})
    assert try_oddities(spite_env.decode_action)
