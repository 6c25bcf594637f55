"""Replies as models write them: what is played, and what never is."""

import random

import pytest

from env.support import RULE_SETS, WIDE_TABLES, lively_action
from laid_tables import laid
from spite_env import Game, InputError, encode_action, text
from spite_env.play.typed_moves import parse_move

THREE, FOUR = encode_action("build", 3, 0), encode_action("build", 4, 0)
PAYOFF, QUEEN = encode_action("build", 0, 0), encode_action("discard", 12, 1)
LINE = [THREE, QUEEN]


@pytest.fixture
def game():
    mover = "9S 5D", "3H 4C 9D QC KS", "7C"
    return laid("standard", mover, ("8D 6S", "2C"), builds=["AH 2D"])


@pytest.mark.parametrize(
    "reply",
    [
        "Moves: 3H>s0, QC>d1",
        "3H>s0, QC>d1",
        "3H>s0 QC>d1",
        "3H>s0; QC>d1.",
        "3H>s0\r\n\r\nQC>d1\r\n",
        "MOVES: 3H>S0, QC>D1",
        "moves:3h>s0,qc>d1",
        "3♥ → s0, then Q♣ -> d1",
        "Moves: 3H&gt;s0, QC&gt;d1",
        "Moves: 3H\\>s0 and QC\\>d1, end turn",
        "**Moves:** `3H>s0`, `QC>d1`",
        "> __Final answer__: *3H>s0*, *QC>d1*",
        "## My turn\n\n- 3H>s0\n- QC>d1",
        "Moves:\n* 3H>s0\n* QC>d1",
        "Moves: 1. 3H>s0 2. QC>d1",
        "Moves: [3H>s0, QC>d1]",
        "Move: 3H>s0\nMove: QC>d1",
        "Move 1: 3H>s0\nMove 2: QC>d1",
        "Stack 0 needs a 3.\n```text\n3H>s0\nQC>d1\n```",
        "I have thought it over.\n```\n3H>s0\nQC>d1\n```\nGood luck!",
        "1. Build 3H on stack 0\n2. Discard the queen on pile 1",
        "1) **3H>s0** - it fits\n   The stack then needs a 4.\n\n2) **QC>d1** (ends my turn)",
        "Here's what I'll do:\n1. 3H>s0 to get closer\n2. QC>d1\n\nThat keeps my King.",
        "First, I build the 3 of hearts on stack 0. Then I discard the queen on pile 1.",
        "Stack 0 needs a 3, so I\u2019ll play 3H>s0 and then QC>d1!",
        "To start, I will play 3H>s0, QC>d1. The queen is far from any stack.",
        "3H>s0 builds 3H from your hand on s0\nQC>d1 discards QC onto d1",
        "The best moves are 3H>s0 and QC>d1",
        "player_0 builds 3♥ on stack 0 from the hand\nplayer_0 discards Q♣ on discard pile 1",
        "<answer>\n1. 3H>s0\n2. QC>d1\n</answer>",
        "So: $\\boxed{\\text{3H>s0, QC>d1}}$",
        '```json\n{"thoughts": "KS>s0 is a waste",\n"moves": [\n"3H>s0",\n"QC>d1"\n]}\n```',
        "<answer>\nMoves: 3H>s0, QC>d1\n</answer>\n<reasoning>KS>s0 is a waste</reasoning>",
        "Final Answer: Moves: 3H>s0, QC>d1",
        "\N{WHITE HEAVY CHECK MARK} **Moves:** 3H>s0, QC>d1 \N{DIRECT HIT}",
        "I build and then discard, Moves: 3H>s0, QC>d1",
        "Recommended moves: 3H>s0, QC>d1\nMoves: 3H>s0, QC>d1",
        "Moves: 3H>s0, QC>d1\n\nI keep the King and wait for an Ace. Your turn!",
        "Moves: 3H>s0, QC>d1\nIf I have made a mistake, let me know.",
        "The best line is short: Moves\N{FULLWIDTH COLON}3H>s0, QC>d1<|im_end|>",
        "Moves: 3H>s0\nFinal move: QC>d1",
        "Moves: 3H>s0, QC>d1\n\nNext move: KS>s0\n\nAlternatively:\nMoves: KS>s0",
        "First move: 3H>s0\n\nFinal move: QC>d1",
        # The King is only mentioned.
        "[THINK]Moves: KS>s0\nNot that.[/THINK]Moves: 3H>s0, QC>d1",
        "analysisMoves: KS>s0 perhaps.assistantfinalMoves: 3H>s0, QC>d1",
        "Move: KS>s0\nToo risky.\n\nMove: 3H>s0\nMove: QC>d1",
        "Moves: KS>s0 (too risky)\nMoves: 3H>s0, QC>d1",
        "Move: KS>s0 (bad, wastes the King)\n\nTherefore I will play 3H>s0, QC>d1.",
        "Moves: 3H>s0, QC>d1\n\nAlternative (not recommended):\nMoves: KS>s0",
        "Moves: 3H>s0, QC>d1\n\nNext turn: KS>s0",
        "I could play KS>s0, but that wastes it.\n\n3H>s0, QC>d1",
        "<think>\nMoves: KS>s0\n</think>\n3H>s0, QC>d1",
        "Moves: KS>s0\n</think>\n\n3H>s0, QC>d1",
        "Options:\n1. KS>s0\n2. 3H>s0\n\nMy choice:\n1. 3H>s0\n2. QC>d1",
        "Option 1: KS>s0\nOption 2: 3H>s0\n\nI choose: 3H>s0, QC>d1",
        "I could play KS>s0, but instead I play:\n3H>s0, QC>d1",
        "Options:\nKS>s0\n\n3H>s0\nQC>d1",
        "- KS>s0: spends the King\n- 3H>s0: fine\n\n3H>s0, QC>d1",
        "KS>s0\nNo, that is a waste.\n3H>s0\nQC>d1",
        "Moves: KS>s0\nWait, I can keep it.\nMoves: 3H>s0, QC>d1",
        "Moves: 3H>s0, QC>d1\n\nI did not play KS>s0, but I might later.",
        "Moves: 3H>s0, QC>d1\nExplanation:\n1. KS>s0 - not needed",
        "Moves: 3H>s0, QC>d1\n\n3H>s0 (it fits)",
        "Legal moves: KS>s0, 3H>s0, QC>d0\nMoves: 3H>s0, QC>d1",
    ],
)
def test_the_answer_is_found(game, reply):
    assert text.parse(game, reply) == LINE


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        "I pass.",
        "3",
        "Move: 3",
        "I could play KS>s0.",
        "I will not play KS>s0",
        "Don't build the king on stack 0.",
        "KS>s0 would be a mistake.",
        "KS>s0? No.",
        "KS>s0 (bad)",
        "~~KS>s0~~",
        "A bad idea would be: KS>s0",
        "A bad idea would be:\nKS>s0",
        "Options:\n1. KS>s0\n2. 4C>s0",
        "1. KS>s0\n2. QC>d1\nI prefer the second.",
        "- KS>s0: spends the King\n- QC>d1: safe",
        "Let me look at this line.\nKS>s0\nThe stack then needs a 4",
        "KS>s0\nThat is tempting, but I keep it.",
        "KS>s0\nQC>d1 is safer.",
        "Moves: KS>s0\nActually, that wastes it.",
        "Moves: KS>s0\nFinal answer:",
        "**Option A**\nMove: KS>s0\nThis spends the King.",
        "Moves: KS>s0\nThat helps the opponent. The best is surely QC>d1.",
        "My moves are:\n1. KS>s0\n2. QC>d1\n\nThe second one is safer, so I choose it.",
        "Moves: KS>s0, QC>d1\n\nThat opens a stack. So I only discard:\n\nQC>d1",
        "Worst move: KS>s0",
        "The last move is: KS>s0",
        "What I should never do:\nMoves: KS>s0",
        "I must avoid this line at all costs.\n\nKS>s0",
        "Moves:\n- KS>s0: wastes the wild, bad\n- QC>d1: safe",
        "Moves:\n1. KS>s0 - spends it\n2. QC>d1 - safe\n\nI pick the second.",
        "\N{CROSS MARK} KS>s0",
        "Moves: KS>s0\nFinal answer: keep it",
        "<think>So.\nMoves: KS>s0",
        "<think>Moves: KS>s0</think>",
        "Legal moves: KS>s0, 3H>s0",
        "Moves: KS>s0, 3H>d0, 4C>d0, 9D>d0",  # The whole list, as small models copy it.
        "player_1 builds K♠ on stack 0 from the hand",
        "Before your turn, player_1 played KS>s0",
        "The table looks like this.\nStack 0: 3H",
        "These are in my hand\n- 3H\n- 4C",
        # To play the end of a line alone would be to play another line.
        "Move: 3H>s0\nThe stack then needs a 4.\nMove: QC>d1",
        "1. Use my three\n2. QC>d1",
        "I build 3H on stack 0. That is progress. Then I discard QC on pile 1.",
        "Moves:\n3H>s0\nuse the four as well\nQC>d1",
        "Moves: 3H>s0, the four, too, QC>d9",
    ],
)
def test_a_move_that_is_only_mentioned_is_never_played(game, reply):
    with pytest.raises(text.UnreadableReply):
        text.parse(game, reply)


@pytest.mark.parametrize("reply", ["payoff", "p 0", "Move: 5", "5D"])
def test_terse_moves_are_read_only_where_they_cannot_be_something_else(reply):
    game = laid("standard", ("9S 5D", "3H"), ("6S", "2C"), builds=["AH 2D 3C 4C"])
    if reply == "Move: 5":
        with pytest.raises(text.UnreadableReply, match="'5' is not written as a move"):
            text.parse(game, reply)
    else:
        assert text.parse(game, reply) == [PAYOFF]


@pytest.mark.parametrize(
    "reply", ["7H>opp 2D>d0", "Moves: 1. 7H>opp 2. 2D>d0", "1. 7H>opp: covers it\n2. 2D>d0"]
)
def test_malice_is_read_like_any_other_move(reply):
    game = laid("malice", ("9S", "7H 2D 5C"), ("8H", "2C"))
    assert text.parse(game, reply) == [encode_action("malice", 7), encode_action("discard", 2, 0)]


def test_an_illegal_move_refuses_the_whole_reply_and_says_why(game):
    with pytest.raises(InputError) as caught:
        text.parse(game, "Moves: 3H>s0, 9D>s0, QC>d1")
    assert str(caught.value) == "move 2, '9D>s0', cannot be played: stack 0 needs a 4, not a 9"
    assert not isinstance(caught.value, text.UnreadableReply)
    with pytest.raises(InputError, match="you have no 8H to play"):  # In letters, on any terminal.
        text.parse(game, "8H>s0")
    assert game.episode().actions == ()


def test_moves_are_played_until_a_card_comes_up(game):
    reply = "Moves: 3H>s0, 4C>s0, p:5D>s0, whatever comes, QC>d1"
    assert text.parse(game, reply) == [THREE, FOUR, PAYOFF]
    assert text.write(game, [THREE, FOUR, PAYOFF, QUEEN]) == "Moves: 3H>s0, 4C>s0, p:5D>s0"
    last_card = laid("standard", ("9S", "3H", "4C"), ("6S", "2C"), builds=["AH 2D"])
    assert text.parse(last_card, "3H>s0, d0:4C>s0") == [THREE]


def test_the_short_form_tells_a_held_card_from_the_same_one_on_the_payoff_pile():
    game = laid("standard", ("9S 3H", "3H 4C"), ("6S", "2C"), builds=["AH 2D"])
    assert [parse_move(move, game) for move in ("3H>s0", "p:3H>s0", "3H")] == [
        THREE,
        PAYOFF,
        PAYOFF,
    ]


@pytest.mark.parametrize("rules", [*RULE_SETS, *WIDE_TABLES])
def test_whatever_is_written_is_read_back(rules):
    game, rng = Game(rules, seed=5), random.Random(5)
    for _ in range(120):
        if game.is_over:
            break
        for action in game.legal_actions():
            assert text.parse(game, text.write(game, [action])) == [action]
        game.step(lively_action(game, rng))


@pytest.mark.parametrize(
    "piece",
    ["a", " ", "_", "(", "{", '"move": [', "\\boxed{", "so ", "3H>s0 ", "Moves: a\n", "<answer>"],
)
def test_a_model_that_repeats_itself_is_refused(game, piece):
    with pytest.raises(InputError):
        text.parse(game, piece * 20_000)


def test_bad_arguments_are_named(game):
    with pytest.raises(InputError, match="must be text"):
        text.parse(game, None)
    with pytest.raises(InputError, match="expected a Game"):
        text.parse(game.position(), "3H>s0")
    with pytest.raises(InputError, match="at least one"):
        text.write(game, [])
    with pytest.raises(InputError, match="is illegal"):
        text.write(game, [PAYOFF])
