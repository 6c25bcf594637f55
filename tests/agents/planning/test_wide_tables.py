"""The planning agents with more seats and other cards."""

import pickle
import random
from collections import Counter

import gymnasium as gym
import pytest

from agents.planning.positions import play_turn, positions_of_a_game
from spite_agents import evaluate, load_agent
from spite_env import Game, InputError, Rules, encode_action

pytestmark = pytest.mark.filterwarnings("ignore:.*was trained on the rules")
AGENTS = ["planner", "champion", "search,resamples=2"]
FOUR = "skipbo,players=4"


def skipbo(builds, *players):
    """With player 0 to move. Each player is a payoff pile, a hand, and discard piles."""

    def four(piles):
        return [pile.split() for pile in [*piles, "", "", "", ""][:4]]

    seats = [
        {"payoff": payoff.split(), "hand": hand.split(), "discards": four(piles)}
        for payoff, hand, *piles in players
    ]
    left = Counter({str(rank): 12 for rank in range(1, 13)} | {"W": 18})
    left -= Counter(" ".join([*builds, *(" ".join(each) for each in players)]).split())
    position = {"to_move": 0, "builds": four(builds), "players": seats}
    return position | {"stock": list(left.elements())}


def any_table(rng):
    players, decks, jokers = rng.randint(2, 6), rng.randint(2, 3), rng.randint(0, 2)
    most = min(30, decks * (52 + jokers) // players - 5)
    flags = "king_as_ace", "bonus_kings", "forced_aces", "discard_all"
    return Rules(
        players=players,
        decks=decks,
        jokers=jokers,
        payoff_size=rng.choice([most, rng.randint(1, most)]),
        build_stacks=rng.randint(1, 4),
        recycle=rng.choice(["at_once", "when_empty"]),
        stalemate=rng.choice(["draw", "fewer_cards", "pass"]),
        **{name: rng.random() < 0.5 for name in (*flags, rng.choice(["numbered", "malice_plays"]))},
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS)
def test_whole_games_are_legal_at_any_table(name):
    """Compiled agents are trusted inside the engine, so their games are replayed with checks."""
    rng = random.Random(0)
    for _ in range(30):
        rules = any_table(rng)
        result = evaluate(name, rules=rules, games=rules.players, max_actions=400)
        for number, record in enumerate(result.records):
            assert result.episode(number).game().is_over != record["truncated"], rules


@pytest.mark.slow
@pytest.mark.parametrize("rules", [FOUR, "malice,players=3,decks=3,jokers=2"])
@pytest.mark.parametrize("name", AGENTS)
def test_no_other_hand_and_no_unprinted_suit_changes_a_choice(name, rules):
    agent = load_agent(name, rules)
    for index, game in enumerate(positions_of_a_game(rules, seed=1, every=3)):
        twin = game.resample(game.to_move, seed=index)  # Its cards are numbered anew, too.
        assert agent.act(game) == agent.act(twin), game.render()
        if agent.can_explain and index % 8 == 0:
            assert agent.explain(game) == agent.explain(twin)


@pytest.mark.slow
@pytest.mark.parametrize("name", AGENTS[:2])
def test_rubbing_the_suits_off_changes_no_game(name):
    """So the two types of record give the planners the same features."""
    usual, wide = (evaluate(name, rules=f"standard,numbered={x}", games=40) for x in (False, True))
    assert [usual.episode(n).actions for n in range(40)] == [
        wide.episode(n).actions for n in range(40)
    ]


def with_a_three_to_build(seat, payoff):
    """It would open a stack for a 4. That seat has this payoff pile, and the others have many."""
    others = [("9 " * 3 + "8 " * 3 + "10", "11 11 12"), ("7 " * 6 + "10", "12 12 11")]
    others.insert(seat - 1, (payoff, "12 11 12"))
    own = "5 " * 6 + "10", "3 9", "3", "9"
    return Game.from_position(skipbo(["1 2"], own, *others), FOUR)


@pytest.mark.parametrize(
    ("name", "seat"), [("planner", 1), ("planner", 2), ("planner", 3), ("champion", 1)]
)
def test_it_opens_no_stack_for_whoever_is_about_to_win(name, seat):
    def builds_the_three(payoff):
        actions = play_turn(load_agent(name, FOUR), with_a_three_to_build(seat, payoff))
        return bool({encode_action("build", source, 0) for source in (3, 14)} & set(actions))

    assert builds_the_three("6 " * 7 + "10") and not builds_the_three("4")


def test_champion_heeds_the_last_card_of_a_seat_further_on():
    """It may still build: played out, that is no worse, as a seat in between moves the stack on."""
    champion = load_agent("champion", FOUR)
    build, discard = encode_action("build", 3, 0), encode_action("discard", 9, 0)
    near, far = (champion.explain(with_a_three_to_build(2, last)).scores for last in ("4", "10"))
    assert near[build] - near[discard] < far[build] - far[discard] - 0.1


def test_an_empty_hand_is_no_draw_where_the_turn_passes():
    """With nothing to draw, building its last card leaves it without an action."""
    position = skipbo(["1 2"], ("9 6", "3", "12", "12", "12", "12"), ("3", "11"))
    position["players"][1]["payoff"][:0], position["stock"] = position["stock"], []
    games = [Game.from_position(position, f"skipbo,stalemate={x}") for x in ("pass", "draw")]
    build = encode_action("build", 3, 0)  # It blocks the other's 3.
    passes, draws = (load_agent("champion", "skipbo").explain(game).scores[build] for game in games)
    assert draws == -4 and passes > 4
    assert [load_agent("planner").act(game) == build for game in games] == [True, False]


@pytest.mark.parametrize(("name", "other"), [("champion-v1", "champion"), ("search-v1", "search")])
def test_a_version_that_cannot_play_a_table_names_one_that_can(name, other):
    message = f"{name} knows only two players with two plain decks.*skipbo; {other} can"
    with pytest.raises(InputError, match=message):
        load_agent(name, "skipbo")
    with pytest.raises(InputError, match=message):
        gym.make("SpiteMalice-v0", rules="skipbo", opponent=load_agent(name))
    for ask in load_agent(name).act, load_agent(name).explain:
        with pytest.raises(InputError, match=message):
            ask(Game("skipbo", seed=0))


@pytest.mark.filterwarnings("error")
def test_a_champion_that_was_given_no_rules_takes_the_tables_weights():
    anywhere, here = load_agent("champion"), load_agent("champion", FOUR)
    game = Game(FOUR, seed=0)
    assert anywhere.explain(game) == pickle.loads(pickle.dumps(anywhere)).explain(game)
    assert anywhere.explain(game) == here.explain(game)
    assert play_turn(anywhere, game.copy()) == play_turn(here, game.copy())
    first, second = (evaluate(each, rules=FOUR, games=4) for each in (anywhere, here))
    assert first == second and first.fingerprints == second.fingerprints
    with pytest.warns(UserWarning, match="trained on the rules standard"):
        assert load_agent("champion", "standard").explain(game) != here.explain(game)


@pytest.mark.parametrize("rules", ["skipbo", FOUR, "malice,players=3,decks=3"])
def test_where_champion_v3_has_no_new_weights_it_plays_as_v2(rules):
    """The cut of the tree goes with the weights, also for an agent that was given no rules."""
    agents = load_agent("champion-v2", rules), load_agent("champion-v3")
    old, new = (evaluate(agent, rules=rules, games=12) for agent in agents)
    assert all(old.episode(game).actions == new.episode(game).actions for game in range(12))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("rules", "least"), [("skipbo", 0.88), (FOUR, 0.45), ("malice,players=3,decks=3", 0.5)]
)
def test_the_shipped_weights_are_for_those_tables(rules, least):
    """Catches broken weights. Strength is measured by benchmarks/strength/tables.py."""
    planner, champion = (evaluate(name, rules=rules, games=600, seed=1) for name in AGENTS[:2])
    assert least < planner.win_rate < champion.win_rate
