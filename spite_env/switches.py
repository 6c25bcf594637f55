"""The rule switches and their two presets."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, TypeAlias

from spite_env.errors import InputError, brief, suggestion
from spite_env.inputs.checks import check_choice, check_flag, check_integer, check_keys
from spite_env.inputs.numerals import as_whole_number

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True, kw_only=True)
class Rules:
    """One setting of every switch. The defaults are the `standard` preset.

    Attributes:
        payoff_size: Cards dealt to each payoff pile, 1 to 26.
        build_stacks: Stacks in use, 1 to 4.
        first_player: Who starts: the one with the higher payoff top, or either by chance.
        king_as_ace: Whether a King can start an empty stack.
        bonus_kings: Whether Kings go to a face-up bonus pile, in place of the hand or the payoff
            top.
        forced_aces: Whether an Ace must be built as soon as it can be.
        discard_all: Whether a discard takes all the hand's cards of its rank.
        malice_plays: Whether a player may cover the other's payoff top with a card of its suit,
            whose rank is the same or one away.
        recycle: When completed stacks are shuffled back: at once, or when the stock is empty.
        stalemate: Whether it is a draw, or goes to the smaller payoff pile. A file that does not
            name this switch means `draw`.

    Raises:
        InputError: For a value that its switch cannot take.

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
    stalemate: Literal["draw", "fewer_cards"] = "draw"

    def __post_init__(self) -> None:
        for field in fields(self):
            object.__setattr__(self, field.name, _checked(field.name, getattr(self, field.name)))

    @staticmethod
    def parse(rules: "RulesLike") -> "Rules":
        """Read rules in any of the forms that a `rules` keyword takes.

        Args:
            rules: A `Rules`; a preset, `"standard"` or `"malice"`; text with changes, such as
                `"malice,payoff_size=10"`; or a mapping, such as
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
        if isinstance(rules, Rules):
            return rules
        if isinstance(rules, str):
            rules = split_rules(rules)
        if not isinstance(rules, Mapping):
            raise InputError(
                f"rules must be a preset's name, a Rules or a mapping, not {brief(rules)}"
            )
        check_keys("the rules", rules, ["base", *(field.name for field in fields(Rules))])
        switches = {name: _from_text(value) for name, value in rules.items()}
        base = switches.pop("base", "standard")
        if not isinstance(base, str) or base not in PRESETS:
            raise InputError(f"unknown rules {brief(base)}: {suggestion(base, PRESETS)}")
        return replace(PRESETS[base], **switches)

    def to_dict(self) -> dict[str, int | bool | str]:
        """Give every switch.

        Returns:
            Their values by name, which JSON can hold and `parse` reads.
        """
        return asdict(self)

    def __str__(self) -> str:
        """The nearest preset and what differs from it, in the form that `parse` reads."""
        switches = shortest_form(self)
        base = switches.pop("base")
        return ",".join([base, *(f"{name}={value}".lower() for name, value in switches.items())])


RulesLike: TypeAlias = Rules | str | Mapping[str, object]
"""Whatever `Rules.parse` reads."""


def gives_every_switch(switches: Mapping[str, Any]) -> bool:
    """As a saved file does. Those of the first release have no `stalemate`."""
    return switches.keys() >= Rules().to_dict().keys() - {"stalemate"}


def shortest_form(rules: Rules) -> dict[str, Any]:
    """The nearest preset as `base`, and the switches that differ from it."""
    switches = rules.to_dict().items()
    forms = (
        {"base": base} | {name: value for name, value in switches if value != getattr(preset, name)}
        for base, preset in PRESETS.items()
    )
    return min(forms, key=len)


def _checked(switch: str, value: Any) -> Any:
    match switch:
        case "payoff_size":
            return check_integer(switch, value, 1, 26)
        case "build_stacks":
            return check_integer(switch, value, 1, 4)
        case "first_player":
            return check_choice(switch, value, ["high_card", "random"])
        case "recycle":
            return check_choice(switch, value, ["at_once", "when_empty"])
        case "stalemate":
            return check_choice(switch, value, ["draw", "fewer_cards"])
    return check_flag(switch, value)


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
}
