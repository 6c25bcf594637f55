"""The fields of a position and of an episode. Import it late: pydantic takes 0.1 s to load."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationInfo,
)

from spite_env.engine.state import MAX_CARDS, MAX_PLAYERS, PILES, STACKS
from spite_env.inputs.checks import is_sequence
from spite_env.inputs.files import ENVIRONMENT
from spite_env.inputs.formats import Environment, Format, Whole
from spite_env.notation.cards import parse_card, sort_cards
from spite_env.notation.transcripts import Fault, Reply


def _listed(value: object) -> object:
    return list(value) if is_sequence(value) else [] if value is None else value


def _card(value: object, info: ValidationInfo) -> str:
    """The context tells whether the cards are numbered."""
    return parse_card(value, bool(info.context))


def _list_of(item: Any, least: int, most: int) -> Any:
    """Strict, since a set has no order."""
    limits = Field(strict=True, min_length=least, max_length=most)
    return Annotated[list[item], limits, BeforeValidator(_listed)]


Pile: Any = _list_of(Annotated[str, BeforeValidator(_card)], 0, MAX_CARDS)
Hand: Any = Annotated[Pile, AfterValidator(sort_cards)]
Discards: Any = _list_of(Pile, PILES, PILES)
Builds: Any = _list_of(Pile, STACKS, STACKS)


class _Player(BaseModel):
    model_config = ConfigDict(extra="forbid")

    payoff: Pile
    payoff_seen: Whole = 1
    hand: Hand
    discards: Discards
    bonus: Hand = Field(default_factory=list)


Players: Any = _list_of(_Player, 2, MAX_PLAYERS)


class PositionFile(Format, extra="forbid"):
    what = "position"

    to_move: Whole
    stock: Pile
    cleared: Pile = Field(default_factory=list)
    builds: Builds
    players: Players
    rules: Any = Field(None, exclude=True)


Count = Annotated[Whole, Field(ge=0)]


class StoredReply(BaseModel):
    model_config = ConfigDict(extra="forbid")

    step: Count
    seat: Count
    text: str
    fault: Fault | None = None
    problem: str | None = None
    forfeits: StrictBool = False
    prompt_tokens: Count | None = None
    reply_tokens: Count | None = None

    def reply(self) -> Reply:
        return Reply(**dict(self))


class EpisodeFile(Format, extra="forbid"):
    """`Episode` checks the values, as it does those that come from Python."""

    what = "episode"

    version: Whole
    rules: Any
    seed: Any
    actions: Any
    environment: Environment = ENVIRONMENT
    players: Any = None
    position: Any = None
    replies: list[StoredReply] = Field(default_factory=list)
    resigned: Any = None
    final_crc32: Whole | None = None
