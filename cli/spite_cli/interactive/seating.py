"""The ways into a game: a new deal, a saved game, one of its steps, or a position."""

from collections.abc import Sequence

from spite_agents.built_in import CHAMPION, BuiltIn, as_recorded, is_built_in
from spite_agents.loading import AgentLike, load_players
from spite_cli.interactive.seated_game import PERSON, SeatedGame, one_or_each, persons_seat
from spite_env import Episode, Game, InputError, Rules
from spite_env.inputs import PathLike, check_integer, errors_in, read_json
from spite_env.play import (
    Agent,
    RulesLike,
    as_one_opponent,
    beginning_of,
    joined_names,
    members_of,
    resolve_seed,
    with_unseen_dealt,
)


def new_deal(
    specs: Sequence[AgentLike], rules: RulesLike | None, seed: int | None, seat: int | None
) -> SeatedGame:
    opponents, rules = load_opponents(specs, rules)
    # Of two seats the last is drawn at the bottom of the terminal, next to the prompt.
    return SeatedGame(Game(rules, seed), opponents, _checked(seat, rules, rules.players - 1))


def resumed(episode: Episode, specs: Sequence[AgentLike], seat: int | None) -> SeatedGame:
    if (own := persons_seat(episode)) is not None and seat not in (None, own):
        raise InputError(f"in this game your seat is {own}; drop --seat")
    if episode.resigned is not None:
        steps = len(episode.actions)
        raise InputError(f"this game was given up; --step {steps} starts a new one where it ended")
    game = episode.game()
    opponents, seat = _seats_at(episode, game, specs, seat)
    replies = beginning_of(episode, len(episode.actions)).replies  # Without a forfeit.
    return SeatedGame(game, opponents, seat, replies)


def from_step(
    episode: Episode, step: int, specs: Sequence[AgentLike], seat: int | None
) -> SeatedGame:
    """A new game from that position, so that nobody is blamed for the moves that led to it."""
    game = episode.game(step)
    if game.is_over:
        raise InputError(f"at step {step} the game is over")
    opponents, seat = _seats_at(episode, game, specs, seat)
    return SeatedGame(Game.from_position(game.position(), game.rules), opponents, seat)


def from_position(
    path: PathLike,
    specs: Sequence[AgentLike],
    rules: RulesLike | None,
    seed: int | None,
    seat: int | None,
) -> SeatedGame:
    """The file may be one player's view, with null for the cards that it could not see."""
    content, seed = read_json(path), resolve_seed(seed)
    with errors_in(path):
        if isinstance(content, dict) and "actions" in content:
            raise InputError("it is a saved game, so open it with --resume")
        if rules is None and isinstance(content, dict) and content.get("rules") is not None:
            rules = Rules.parse(content["rules"])
    opponents, rules = load_opponents(specs, rules)
    with errors_in(path):
        game = Game.from_position(with_unseen_dealt(content, rules, seed), rules, seed)
        if game.is_over:
            raise InputError("the game is over")
    return SeatedGame(game, opponents, _checked(seat, rules, game.to_move))


def load_opponents(
    specs: Sequence[AgentLike], rules: RulesLike | None
) -> tuple[tuple[Agent, ...], Rules]:
    """One for each other seat, and the rules that they play."""
    agents, rules = load_players(specs or [CHAMPION], rules)
    for agent in agents:
        agent.check_table(rules)
    opponent = agents[0] if len(agents) == 1 else as_one_opponent(agents, rules)
    return members_of(opponent, rules), rules


def opponents_in(episode: Episode, seat: int, loaded: Sequence[Agent] = ()) -> list[AgentLike]:
    """Those that are built in or `loaded`. Any other may run code, which a file must not do."""
    others = episode.players[seat + 1 :] + episode.players[:seat]
    # A person who takes another seat changes places with its agent.
    names = [episode.players[seat] if name == PERSON else name for name in others]
    known: dict[str, AgentLike] = {
        name: BuiltIn(as_recorded(name)) for name in names if is_built_in(name)
    }
    known |= {agent.name: agent for agent in loaded}
    if PERSON in episode.players and not known.keys() >= set(names):
        whom = "it" if len(set(names)) == 1 else "each, in that order,"
        raise InputError(f"this game is against {joined_names(names)}: name {whom} with --opponent")
    return one_or_each([known.get(name, CHAMPION) for name in names])


def _seats_at(
    episode: Episode, game: Game, specs: Sequence[AgentLike], seat: int | None
) -> tuple[tuple[Agent, ...], int]:
    """The opponents, and the person's seat: by default their own, or else the one to move."""
    own = persons_seat(episode)
    seat = _checked(seat, episode.rules, game.to_move if own is None else own)
    return load_opponents(specs or opponents_in(episode, seat), episode.rules)[0], seat


def _checked(seat: int | None, rules: Rules, default: int) -> int:
    return default if seat is None else check_integer("--seat", seat, 0, rules.players - 1)
