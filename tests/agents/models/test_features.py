"""The compiled features. `make test-bounds` runs these again, with bounds checks."""

import numpy as np
import pytest

from agents.models.decisions import decisions
from spite_agents.models.action_features.entries import NUM_ENTRIES
from spite_agents.models.action_features.features import extract
from spite_agents.models.action_features.view import SIDE, shortfall
from spite_env import NUM_ACTIONS
from spite_env.encodings.tensor import OBSERVATION_SIZE


@pytest.mark.parametrize(
    "rules",
    ["standard", "malice", "standard,malice_plays=true,build_stacks=2", "malice,bonus_kings=false"],
)
def test_every_legal_action_is_scored(rules):
    observations, masks = decisions(rules, steps=400)
    assert np.isin(np.flatnonzero(masks), extract(observations).cells).all()


def test_any_tensor_gives_indices_within_its_own_row():
    generator = np.random.default_rng(0)
    odd = generator.choice([0, 1, -9, 1e30, np.nan, np.inf], (200, OBSERVATION_SIZE))
    sparse = generator.random((2000, OBSERVATION_SIZE)) ** 12
    _, cells, entries = extract(np.concatenate([odd, sparse, sparse[:1] * 0, sparse[:1] + 1]))
    assert len(np.unique(cells)) == len(cells) > 10_000
    assert (entries // NUM_ENTRIES == (cells // NUM_ACTIONS)[:, None]).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("height", "payoff", "held", "pile", "kings", "expected"),
    [
        (2, 3, [], [], 0, 0),
        (2, 13, [], [], 0, 0),
        (2, 6, [3, 5], [], 0, 1),
        (2, 6, [3, 5], [], 1, 0),
        (2, 6, [], [3, 4, 5], 0, 0),
        (2, 6, [], [4, 3, 5], 0, 2),
        (10, 2, [11, 1], [], 0, 1),
    ],
)
def test_shortfall(height, payoff, held, pile, kings, expected):
    side = np.zeros(1, SIDE)[0]
    side["payoff"], side["kings"] = payoff, kings
    side["held"][held], side["piles"][1, : len(pile)] = 1, pile
    assert shortfall(side, height) == expected
