import json

THREE = "skipbo,players=3,payoff_size=5"


def test_an_opponent_is_given_once_or_for_each_seat(spite):
    table = "--rules", THREE, "--games", 30
    both = "--opponent", "random", "--opponent", "greedy"
    shown = spite("eval", "planner", *table, *both, "--save", "saved.json").out
    assert "planner-v1 against random + greedy" in shown
    assert "An equal player would win 33.3% of decided games." in shown
    compared = json.loads(spite("eval", "greedy", "--compare", "saved.json", "--json").out)
    assert compared["first"]["opponents"] == ["random", "greedy"]
    assert compared["first"]["equal_share"] == 1 / 3
    once = json.loads(spite("eval", "planner", *table, "--opponent", "random", "--json").out)
    assert once["opponents"] == ["random", "random"]
    assert (
        "1 other seat, but the list of opponents has 2"
        in spite("eval", "planner", *both, status=2).err
    )
    assert "leave that option out" in spite("eval", "saved.json", *both[:2], status=2).err
