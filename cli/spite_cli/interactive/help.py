"""What `help` prints in a game, in the words of its table."""

from spite_env import Rules

_COMMANDS = """\
  moves           list the legal moves, to pick one by its number
  hint            ask what the judge would do
  table           show the table again
  save [FILE]     save the game
  quit            leave"""


def help_text(rules: Rules) -> str:
    span, wild = ("1 to 12", "wild") if rules.numbered else ("Ace to Queen", "king")
    wilds = "K and XX are wild" if rules.jokers else "Kings are wild"
    wilds = "W is wild" if rules.numbered else wilds
    victim = "the opponent's payoff pile" if rules.players == 2 else "the next payoff pile"
    moves = [
        ("7", "build a 7, from the payoff pile, the hand or a discard pile", ""),
        (f"{wild} on 2", "build on stack 2", f"{wild[0]} 2"),
        ("payoff", "build your payoff card", "p"),
        ("pile 1 on 3", "build from discard pile 1 on stack 3", "d1 3"),
        ("discard 9 on 0", "discard a 9 on pile 0", "9 d0"),
    ]
    places = "d1 a discard pile and s2 a stack"
    if rules.jokers and not rules.numbered:
        moves.insert(2, ("joker on 2", "build XX on stack 2; wild names either", "xx 2"))
    if not rules.numbered:
        moves.append(("malice 7", f"put a 7 on {victim}", "m 7"))
        places = "d1 a discard pile, s2 a stack and opp Malice"
    rows = (
        f"  {typed:<16}{meaning:<40}{short and f'short: {short}'}"
        for typed, meaning, short in moves
    )
    parts = [
        f"The first to empty their payoff pile wins. Stacks run from {span}, and\n"
        f"{wilds}. A discard ends your turn. Piles read from bottom to top.",
        "\n".join(rows),
        _COMMANDS,
        f"In short, p: is the payoff pile, {places}.",
    ]
    if rules.players > 2:
        parts.append(
            "The others are listed as they follow you, with | between their discard piles."
        )
    return "\n\n".join(parts)
