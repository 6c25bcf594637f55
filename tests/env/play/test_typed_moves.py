import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from laid_tables import laid
from spite_agents import evaluate
from spite_env import Game, InputError, Rules, decode_action, encode_action
from spite_env.notation.cards import card_rank, cards_in_play
from spite_env.notation.sentences import notation
from spite_env.play.game import move_of
from spite_env.play.typed_moves import parse_move


def table(rules="standard", hand=("3D", "7H", "TC", "QS", "KS")):
    """The stacks need a 3, a 3, a 7 and an Ace."""
    builds = [["AC", "2C"], ["AD", "2D"], ["AH", "2H", "3H", "4H", "5H", "6H"], []]
    players = [
        {"payoff": ["9C", "3S"], "hand": list(hand), "discards": [["7C"], ["9D"], ["8H"], ["9S"]]},
        {"payoff": ["4C", "8H"], "hand": ["5C"], "discards": [[], [], [], []]},
    ]
    stock = list(cards_in_play(Rules()).values())
    for pile in builds + [p for x in players for p in (x["payoff"], x["hand"], *x["discards"])]:
        for card in pile:
            stock.remove(card)
    position = {"to_move": 0, "stock": stock, "builds": builds, "players": players}
    return Game.from_position(position, rules, seed=0)


SPITEFUL = "standard,malice_plays=true,forced_aces=true"


@pytest.mark.parametrize(
    ("action", "texts"),
    [
        (("build", 0, 0), ["3", "p", "Payoff", "play my payoff card", "3s", "three of spades"]),
        (("build", 0, 1), ["p 1", "payoff to stack 1", "p:3♠>s1", "3 on 1"]),
        (("build", 3, 0), ["3d", "hand 3", "3 from the hand", "3♦"]),
        (("build", 7, 2), ["7", "play a 7", "seven", "build 7 on stack 2", "7 2", " 7  ->  S2."]),
        (("build", 14, 2), ["pile 0", "d0 2", "7c", "7 from pile 0", "discard pile 0 on stack 2"]),
        (("build", 13, 2), ["king on 2", "k 2", "K as 7", "king as a seven"]),
        (("build", 13, 3), ["king as an ace", "ks s3"]),
        (("discard", 10, 1), ["discard 10 on 1", "d t 1", "10 d1", "ten to pile 1", "10c pile 1"]),
        (("discard", 12, 3), ["discard the queen on 3", "drop queens on 3", "q on discard 3"]),
        (("discard", 3, 2), ["discard 3 2", "discard a 3 on pile 2", "d 3 d2"]),
        (("malice", 7), ["malice 7", "m 7h", "7 on opponent", "give 7♥", "7 on their payoff"]),
        (("malice", 16), ["malice pile 2", "malice 8", "d2:8♥>opp"]),
    ],
)
def test_moves_are_read_as_one_would_say_them(action, texts):
    game = table(SPITEFUL)
    assert {text: parse_move(text, game) for text in texts} == dict.fromkeys(
        texts, encode_action(*action)
    )


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("queen", "no stack takes that card: they need an Ace or a 3 or a 7; to end your turn"),
        ("7 on 0", "stack 0 needs a 3, not a 7"),
        ("jack", "you have no Jack"),
        ("7s", "you have no 7[♠S]"),
        ("king", "on which stack"),
        ("king as 5", "no such stack needs a 5"),
        ("discard queen", "on which pile"),
        ("discard payoff", "only a hand card"),
        ("discard 9 on 0", "only a hand card"),
        ("7 on stack 4", "numbered 0 to 3"),
        ("13", "13 is no rank"),
        ("7 queen", "two different moves"),
        ("discard 7 on stack 2", "two different moves"),
        ("malice", "which card: a 7 or an 8"),
        ("malice 10", "same suit"),
        ("stack 2", "name a card"),
        ("banana", "'banana' is no card"),
        ("7 " * 500, "too long"),
    ],
)
def test_a_wrong_entry_is_explained(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_move(text, table(SPITEFUL))


@pytest.mark.parametrize("text", ["7", "payoff", "discard 7 on 0", "malice 7"])
def test_a_forced_ace_is_explained(text):
    game = table(SPITEFUL, hand=["AS", "7H"])
    with pytest.raises(InputError, match=r"^an Ace must be played first$"):
        parse_move(text, game)
    assert {parse_move(ace, game) for ace in ["a", "as", "as 3", "a 3"]} == {
        encode_action("build", 1, 3)
    }


def numbered_table(rules="skipbo"):
    """The stacks need a 2, a 7, an 11 and a 1."""
    builds = "1", "1 2 3 4 5 6", "1 2 3 4 5 6 7 8 9 W"
    return laid(rules, ("7", "2 2 11 12 W", "1", "11 9"), ("5", "5"), builds=builds)


@pytest.mark.parametrize(
    ("action", "texts"),
    [
        (("build", 11, 2), ["11", "11 on stack 2", "11 2", "eleven", "11>s2", "play an 11"]),
        (("build", 13, 1), ["w on 1", "wild as 7", "W 1", "joker on 1", "skip-bo as a seven"]),
        (("build", 13, 2), ["wild as an 11", "build W as an 11 on stack 2 from the hand"]),
        (("build", 0, 1), ["7", "p", "p:7>s1", "payoff 7 on 1", "p 1"]),
        (("build", 14, 3), ["1", "one", "d0:1>s3", "d0 3", "1 on 3"]),
        (("build", 2, 0), ["2", "2 0", "2 on 0"]),
        (("discard", 12, 0), ["discard 12 on 0", "12 d0", "d 12 0", "12>d0"]),
        (("discard", 2, 2), ["discard 2 2", "2+2>d2", "discard 2 2 on discard pile 2"]),
    ],
)
def test_numbered_moves_are_read(action, texts):
    game = numbered_table()
    assert {parse_move(text, game) for text in texts} == {encode_action(*action)}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("12", "they need a 1 or a 2 or a 7 or an 11;"),
        ("queen on 0", "stack 0 needs a 2, not a 12$"),
        ("13", "13 is no rank: use 1 to 12, or W$"),
        ("7h", "no card here: use 1 to 12, or W$"),
        ("w from pile 0", "you have no wild there"),
        ("w as 12", "no such stack needs a 12"),
    ],
)
def test_a_wrong_numbered_entry_is_explained_in_numbers(text, reason):
    with pytest.raises(InputError, match=reason):
        parse_move(text, numbered_table())


@pytest.mark.parametrize(
    ("payoff", "hand", "text", "outcome"),
    [
        ("KD", "XX", "joker", 13),
        ("XX", "KD", "king", 13),
        ("XX", "KD", "xx", 0),
        ("9D", "KD XX", "wild", 13),
        ("9D", "KD XX", "king", 13),
        ("9D", "KD XX", "joker", "K[♦D] goes first: say wild"),
        ("9D", "KS XX", "king", "XX goes first: say wild"),  # Spades are kept for last.
        ("9D", "KD", "joker", "you have no joker"),
        ("9D", "XX", "k", "you have no King"),
    ],
)
def test_a_king_is_never_spent_for_a_joker_or_the_reverse(payoff, hand, text, outcome):
    game = laid("standard,jokers=1", (payoff, hand), ("5S", "5C"))
    if isinstance(outcome, int):
        assert parse_move(text, game) == encode_action("build", outcome, 0)
    else:
        with pytest.raises(InputError, match=outcome):
            parse_move(text, game)


def test_malice_on_another_seat_than_the_next_is_refused():
    game = laid("malice,players=3", ("9D", "7H"), ("8H", "5C"), ("6H", "5C"))
    assert parse_move("7 on player_1", game) == encode_action("malice", 7)
    for text in "7 on player_2", "malice 7 on player_2's payoff":
        with pytest.raises(InputError, match="only on the next player, player_1"):
            parse_move(text, game)


@pytest.fixture(scope="module")
def positions():
    games = []
    for rules in "standard", "malice", "malice,build_stacks=2":
        episode = evaluate("greedy", "random", rules=rules, games=2).episode(0)
        games += [episode.game(step) for step in range(0, len(episode.actions), 3)]
    suited = "standard,players=3,decks=3,jokers=2,malice_plays=true,discard_all=true"
    for rules in "skipbo,players=3,discard_all=true", suited:
        episode = evaluate("greedy", "random", rules=rules, games=3).episode(0)
        games += [episode.game(step) for step in range(0, min(len(episode.actions), 200), 4)]
    return games


@pytest.mark.slow
def test_each_sentence_and_each_short_move_can_be_typed_back_in(positions):
    for game in positions:
        payoff = game.position()["players"][game.to_move]["payoff"][-1]
        for action in game.legal_actions():
            assert parse_move(game.describe(action), game) == action
            # Else the payoff card is meant.
            if decode_action(action).source != card_rank(payoff) or game.rules.numbered:
                assert parse_move(notation(move_of(game, action)), game) == action


WORDS = """0 1 2 3 7 10 99 a as k q 7h 3♦ ten king on to from of hearts stack pile s1 d2 p
    payoff hand bonus build discard malice opp their play the > : ² ٣ 12 w xx joker player_1"""


@pytest.mark.slow
@settings(max_examples=1500, derandomize=True, deadline=None, database=None)
@given(
    index=st.integers(0, 10**6),
    text=st.lists(st.sampled_from(WORDS.split()), max_size=5).map(" ".join) | st.text(max_size=12),
)
def test_any_entry_gives_a_legal_action_or_a_reason_and_changes_nothing(positions, index, text):
    game = positions[index % len(positions)]
    before = game.position()
    try:
        assert parse_move(text, game) in game.legal_actions()
    except InputError as error:
        assert 10 < len(str(error)) < 200
    assert game.position() == before
