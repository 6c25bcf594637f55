"""The figures of a review and of a replay follow the newest judge. Their fields must stay."""

import json

import pytest

from paths import FIXTURES
from spite_agents import evaluate


def fields(value, path=""):
    """Every path to a value that is not null, with its type. Scores are keyed by action."""
    if isinstance(value, dict):
        items = [("N" if key.isdigit() else key, item) for key, item in value.items()]
        return {field for key, item in items for field in fields(item, f"{path}.{key}")}
    if isinstance(value, list):
        return {field for item in value for field in fields(item, f"{path}[]")}
    return set() if value is None else {(path, float if type(value) is int else type(value))}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("review", "review random --games 4 --seed 1 --max-actions 80"),
        ("replay", "replay game.json --agent planner"),
    ],
)
def test_json_keeps_every_field_of_version_1(spite, name, line):
    old = json.loads((FIXTURES / f"{name}-v1.json").read_text())
    evaluate("random", games=2, seed=1, max_actions=30).episode(0).save("game.json")
    new = json.loads(spite(*line.split(), "--json").out)
    assert new["version"] == 1 and fields(old) <= fields(new)


WITHOUT_CHANCES = {
    "review": "review random --rules skipbo,players=3 --games 3 --max-actions 3",
    "replay": "replay game.json",
}


@pytest.mark.parametrize("name", WITHOUT_CHANCES)
def test_json_without_chances_keeps_every_field_of_version_1(spite, name):
    old = json.loads((FIXTURES / f"{name}-v1-skipbo.json").read_text())
    evaluate("random", rules="skipbo,players=3", games=3, max_actions=3).episode(0).save(
        "game.json"
    )
    words = *WITHOUT_CHANCES[name].split(), "--judge", "my_agents:Thinker", "--json"
    new = json.loads(spite(*words).out)
    assert (".left_out", str) in fields(old) <= fields(new)
