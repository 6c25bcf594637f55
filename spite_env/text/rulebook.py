"""The rules in force, told to a newcomer. The wording is frozen with `prompts.VERSION`."""

from spite_env.engine.state import ACE, QUEEN
from spite_env.notation.cards import WILD, a_rank, wild_name
from spite_env.switches import Rules, RulesLike


def rules(rules: RulesLike = "standard") -> str:
    """Tell a newcomer the rules in force, and how to write a move.

    Args:
        rules: A preset, with any switches.

    Returns:
        Plain ASCII text, to stand before any `prompt`, as its system message.

    Raises:
        InputError: For bad rules.

    Examples:
        >>> from spite_env import text
        >>> "Malice:" in text.rules("malice"), "Malice:" in text.rules("standard")
        (True, False)
    """
    table = Rules.parse(rules)
    parts = _table, _turn, _ending, _notation
    return "\n\n".join("\n".join(filter(None, part(table))) for part in parts)


def for_people(rules: RulesLike) -> dict[str, list[str]]:
    """The same rules under headings, for one who sees the cards and need not write a move."""
    table = Rules.parse(rules)
    parts = {
        "The table": _table(table, is_written=False),
        "A turn": _turn(table),
        "If nothing can be played": _ending(table),
    }
    return {title: list(filter(None, lines)) for title, lines in parts.items()}


def _wild(rules: Rules) -> str:
    return WILD if rules.numbered else wild_name(rules)


def _table(rules: Rules, is_written: bool = True) -> list[str]:
    wild, jokers = _wild(rules), rules.decks * rules.jokers
    low, high = a_rank(ACE, rules.numbered), a_rank(QUEEN, rules.numbered)
    cards = (
        f"There are {rules.decks} packs of 52 cards{f', and {jokers} jokers' * bool(jokers)}"
        f"{' (XX)' * (is_written and jokers > 0)}."
    )
    if is_written:
        cards += " A card is its rank (A, 2-9, T for ten, J, Q, K) and its suit (C, D, H, S), "
        cards += "such as TH."
    if rules.numbered:
        each = 4 * rules.decks
        cards = f"There are {each} cards of each rank from 1 to 12, and {each + jokers} wilds (W)."
    count = rules.build_stacks
    stacks, names = (
        (f"{count} stacks", f", s0 to s{count - 1}") if count > 1 else ("one stack", ", s0")
    )
    stacks += names * is_written
    back = "at once" if rules.recycle == "at_once" else "when the stock runs out"
    game = "You are playing the card game Spite & Malice, with" if is_written else "There are"
    return [
        f"{game} {rules.players} players. The first to empty their payoff pile wins.",
        cards,
        f"Each player has a payoff pile, dealt with {rules.payoff_size} "
        f"card{'s' * (rules.payoff_size > 1)}, of which only the top is face up; a hidden hand; "
        f"and four open discard piles{', d0 to d3' * is_written}.",
        f"All players build on {stacks}. A stack starts with {low} and rises one rank at a time"
        f"{', in any suits' * (not rules.numbered)}. With {high} it is complete, and is emptied: "
        f"its cards are shuffled into the stock {back}.",
        f"A {wild} is wild: it counts as the rank that the stack needs"
        f"{', but cannot start an empty stack' * (not rules.king_as_ace)}.",
        f"A {wild} that you draw, or turn up on your payoff pile, goes to your open bonus pile and "
        "is replaced. From there it can be built, but not discarded." * rules.bonus_kings,
    ]


def _turn(rules: Rules) -> list[str]:
    low = a_rank(ACE, rules.numbered)
    victim = "the opponent's" if rules.players == 2 else "the next player's"
    return [
        "Players take turns in the order of their numbers. In your turn:",
        "1. Your hand is filled to 5 cards from the stock.",
        "2. Make any number of plays, or none. A play builds a card on a stack: the top of your "
        f"payoff pile, a card from your hand{' or bonus pile' * rules.bonus_kings}, or the top of "
        "one of your discard piles. If your hand is then empty, you draw 5 more and play on.",
        "3. Discard one card from your hand onto any one of your discard piles. "
        f"{'All the other cards of its rank in your hand go with it. ' * rules.discard_all}"
        "That ends your turn.",
        f"While a stack is empty and you have {low} in your hand, or on top of your payoff pile or "
        "a discard pile, you must build it before anything else." * rules.forced_aces,
        f"Malice: as a play, you may put a card on top of {victim} payoff pile, if it has the suit "
        "of the top card there and a rank that is equal, one higher or one lower. It may come from "
        "your hand, your payoff pile or a discard pile. Ranks do not wrap round, and a "
        f"{_wild(rules)} is neither given nor covered." * rules.malice_plays,
    ]


def _ending(rules: Rules) -> list[str]:
    result = {
        "draw": "the game is drawn",
        "fewer_cards": "the game ends: the smallest payoff pile wins, and a tie is a draw",
        "pass": "that player is passed over. If nobody can move, the game is drawn",
    }
    stuck = "If the player to move has no hand, no card to draw and no play"
    return [f"{stuck}, {result[rules.stalemate]}."]


def _notation(rules: Rules) -> list[str]:
    seven, queen, twin = ("7", "12", "12") if rules.numbered else ("7H", "QC", "QS")
    held = f"your hand{' or bonus pile' * rules.bonus_kings}"
    # In one paragraph, since small models copy a table of examples into their replies.
    ways = [
        f"A move is a card, then >, then where it goes. To build {seven} from {held} on s0, write "
        f"{seven}>s0. From your payoff pile that is p:{seven}>s0, and from your discard pile d1 it "
        f"is d1:{seven}>s0.",
        f"For Malice, write opp in place of the stack, as in {seven}>opp." * rules.malice_plays,
        f"To discard {queen} onto d3, write {queen}>d3.",
        f"With two of its rank, write {queen}+{twin}>d3." * rules.discard_all,
    ]
    return [
        " ".join(filter(None, ways)),
        'You may think first. End your reply with one line that starts with "Moves:" and holds '
        "your moves in order, with commas between them. It may be one move, or a whole turn. They "
        "are played until you turn up or draw a new card, and then you are asked again. An illegal "
        "or unreadable reply may lose the game.",
    ]
