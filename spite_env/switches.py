"""The rule switches and their presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, TypeAlias

from spite_env.engine.state import HAND_SIZE, MAX_DECKS, MAX_JOKERS, MAX_PLAYERS
from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.checks import check_choice, check_flag, check_integer, check_keys
from spite_env.inputs.numerals import as_whole_number

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
# Files name these only where one is in use, so that earlier releases still read the others.
_WIDER = "players", "decks", "jokers", "numbered"
_PACK, _SKIPBO_FOR_MANY = 52, 20


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One setting of every switch. The defaults are the `standard` preset.

    Attributes:
        payoff_size: Cards dealt to each payoff pile, 1 to 30.
        build_stacks: Stacks in use, 1 to 4.
        first_player: Who starts: the one with the highest payoff top, or any by chance.
        king_as_ace: Whether a King can start an empty stack.
        bonus_kings: Whether Kings go to a face-up bonus pile, in place of the hand or the payoff
            top.
        forced_aces: Whether an Ace must be built as soon as it can be.
        discard_all: Whether a discard takes all the hand's cards of its rank.
        malice_plays: Whether a player may cover the next one's payoff top with a card of its suit,
            whose rank is the same or one away.
        recycle: When completed stacks are shuffled back: at once, or when the stock is empty.
        stalemate: What follows when the player to move has no action: a draw, a win for the
            smallest payoff pile, or the next player's turn.
        players: Seats, 2 to 6.
        decks: Packs of 52 cards, 2 or 3.
        jokers: Jokers in each pack, 0 to 2. A joker is a King without a suit.
        numbered: Whether the cards have no suits, and are written `1` to `12` and `W`.

    Raises:
        InputError: For a value that its switch cannot take, for Malice with numbered cards, or
            if there are too few cards to deal.

    Examples:
        >>> from spite_env import Rules
        >>> print(Rules(payoff_size=10))
        standard,payoff_size=10
    """

    payoff_size: int = 20
    build_stacks: int = 4
    first_player: Literal["high_card", "random"] = "high_card"
    king_as_ace: bool = True
    bonus_kings: bool = False
    forced_aces: bool = False
    discard_all: bool = False
    malice_plays: bool = False
    recycle: Literal["at_once", "when_empty"] = "at_once"
    stalemate: Literal["draw", "fewer_cards", "pass"] = "draw"
    players: int = 2
    decks: int = 2
    jokers: int = 0
    numbered: bool = False

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name)))
        if self.numbered and self.malice_plays:
            raise InputError("Malice needs suits: set numbered=false or malice_plays=false")
        _check_deal(self)

    @staticmethod
    def parse(rules: "RulesLike") -> "Rules":
        """Read rules in any of the forms that a `rules` keyword takes.

        Args:
            rules: A `Rules`; a preset, `"standard"`, `"malice"` or `"skipbo"`; text with changes,
                such as `"malice,payoff_size=10"`; or a mapping, such as
                `{"base": "malice", "payoff_size": 10}`.

        Returns:
            The rules. `str` turns them back into text.

        Raises:
            InputError: For an unknown preset or switch, or a bad value.

        Examples:
            >>> from spite_env import Rules
            >>> Rules.parse("malice,payoff_size=10").bonus_kings
            True
        """
        return rules if isinstance(rules, Rules) else _from_switches(read_switches(rules))

    def to_dict(self) -> dict[str, int | bool | str]:
        """Give the switches, as a file holds them.

        Returns:
            Their values by name, which JSON can hold and `parse` reads. `players`, `decks`,
            `jokers` and `numbered` are left out if all four have their defaults.
        """
        left_out = () if is_wide_table(self) else _WIDER
        return {name: value for name, value in asdict(self).items() if name not in left_out}

    def __str__(self) -> str:
        """The nearest preset and what differs from it, in the form that `parse` reads."""
        switches = shortest_form(self)
        base = switches.pop("base")
        return ",".join([base, *(f"{name}={value}".lower() for name, value in switches.items())])


RulesLike: TypeAlias = Rules | str | Mapping[str, object]
"""Whatever `Rules.parse` reads."""


def read_switches(rules: object) -> dict[str, Any]:
    """The `base` and the switches that a text or a mapping gives, each checked by itself."""
    if isinstance(rules, str):
        rules = split_rules(rules)
    if not isinstance(rules, Mapping):
        raise InputError(f"rules must be a preset's name, a Rules or a mapping, not {brief(rules)}")
    check_keys("the rules", rules, ["base", *(field.name for field in fields(Rules))])
    return {name: _checked(name, _from_text(value)) for name, value in rules.items()}


def _from_switches(switches: dict[str, Any]) -> Rules:
    return replace(PRESETS[switches.pop("base", "standard")], **switches)


def with_players(rules: RulesLike, players: object) -> Rules:
    """For PettingZoo's `num_players`, which may repeat what the rules say but not contradict it."""
    players = check_integer("num_players", players, 2, MAX_PLAYERS)
    switches = shortest_form(rules) if isinstance(rules, Rules) else read_switches(rules)
    if switches.setdefault("players", players) != players:
        raise InputError(
            f"num_players is {players}, but the rules have players={switches['players']}"
        )
    return _from_switches(switches)


def is_wide_table(rules: Rules) -> bool:
    """Whether it has more seats, or other cards, than two players with two plain decks."""
    return any(getattr(rules, name) != getattr(Rules, name) for name in _WIDER)


def gives_every_switch(switches: Mapping[str, Any]) -> bool:
    """As a saved file does. Those of the first release have no `stalemate`."""
    return switches.keys() >= Rules().to_dict().keys() - {"stalemate"}


def shortest_form(rules: Rules) -> dict[str, Any]:
    """The nearest preset as `base`, and the switches that differ from it."""
    switches = asdict(rules).items()
    forms = (
        {"base": base} | {name: value for name, value in switches if value != getattr(preset, name)}
        for base, preset in PRESETS.items()
        if is_wide_table(rules) or not is_wide_table(preset)
    )
    return min(forms, key=len)


def _checked(switch: str, value: Any) -> Any:
    match switch:
        case "base":
            if not isinstance(value, str) or value not in PRESETS:
                raise InputError(f"unknown rules {brief(value)}: {suggestion(value, PRESETS)}")
            return value
        case "players":
            return check_integer(switch, value, 2, MAX_PLAYERS)
        case "decks":
            return check_integer(switch, value, 2, MAX_DECKS)
        case "jokers":
            return check_integer(switch, value, 0, MAX_JOKERS)
        case "payoff_size":
            return check_integer(switch, value, 1, 30)
        case "build_stacks":
            return check_integer(switch, value, 1, 4)
        case "first_player":
            return check_choice(switch, value, ["high_card", "random"])
        case "recycle":
            return check_choice(switch, value, ["at_once", "when_empty"])
        case "stalemate":
            return check_choice(switch, value, ["draw", "fewer_cards", "pass"])
    return check_flag(switch, value)


def _check_deal(rules: Rules) -> None:
    cards = rules.decks * (_PACK + rules.jokers)
    if rules.payoff_size > (most := cards // rules.players - HAND_SIZE):
        with_more = MAX_DECKS * (_PACK + rules.jokers) // rules.players - HAND_SIZE
        advice = f"add payoff_size={most}" + ", or decks=3" * (rules.payoff_size <= with_more)
        if rules.numbered and rules.players > 4 and most >= _SKIPBO_FOR_MANY:
            advice = f"add payoff_size={_SKIPBO_FOR_MANY}, as Skip-Bo deals to five or six"
        raise InputError(
            f"{cards} cards are too few for {rules.players} hands and payoff piles of "
            f"{rules.payoff_size}. The largest payoff_size that fits is {most}: {advice}"
        )


def split_rules(text: str) -> dict[str, str]:
    switches: dict[str, str] = {}
    for part in text.strip().removesuffix(",").split(","):
        name, equals, value = (word.strip() for word in part.partition("="))
        if not equals:
            name, value = "base", name
        if name in switches:
            raise InputError(
                f"the rules {brief(text)} give {name} twice; write them like malice,payoff_size=10"
            )
        switches[name] = value
    return switches


def _from_text(value: Any) -> Any:
    value = as_whole_number(value)
    if not isinstance(value, str):
        return value
    word = value.strip().lower()
    return _BOOLEANS.get(word, word)


PRESETS = {
    "standard": Rules(),
    "malice": Rules(
        first_player="random",
        king_as_ace=False,
        bonus_kings=True,
        forced_aces=True,
        discard_all=True,
        malice_plays=True,
        recycle="when_empty",
    ),
    "skipbo": Rules(
        payoff_size=30,
        first_player="random",
        recycle="when_empty",
        stalemate="pass",
        decks=3,
        jokers=2,
        numbered=True,
    ),
}
