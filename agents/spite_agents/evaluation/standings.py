"""The outcome of a tournament: ratings, the cross table and each match."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from spite_agents.built_in import versioned
from spite_agents.evaluation.comparison import check_same_agent
from spite_agents.evaluation.ratings import ANCHOR, Rating, fit_ratings
from spite_agents.evaluation.replies import ROWS, cells_of
from spite_agents.evaluation.reports import counts, decided_cells, equal_share_note
from spite_agents.evaluation.results import (
    Evaluation,
    check_evaluations,
    provenance,
)
from spite_agents.evaluation.sheets import Sheet, percent, to_csv, to_html
from spite_env import InputError, Rules
from spite_env.play import without_notes
from spite_env.render import printable


class _ByAgent(dict[str, Any]):
    """Results record `champion-v3`, and a program may ask for the `champion` that it entered."""

    def __missing__(self, name: str) -> Any:
        if (recorded := self._as_recorded(name)) is None:
            raise KeyError(name)
        return self[recorded]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or self._as_recorded(name) is not None

    def _as_recorded(self, name: object) -> str | None:
        noted = (key for key in self if without_notes(key) == name)
        return next(noted, None) or next((k for k in self if k == versioned(str(name))), None)

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self else default  # noqa: SIM401


@dataclass(frozen=True, kw_only=True, repr=False)
class Standings:
    """The outcome of a tournament.

    Attributes:
        rules: The rules in force.
        ratings: One for each agent, strongest first.
        matches: The evaluation of each pair. With more than two seats a pair has two: each agent
            alone, against the other in all the other seats.
    """

    rules: Rules
    ratings: tuple[Rating, ...]
    matches: tuple[Evaluation, ...]

    @property
    def cross_table(self) -> dict[str, dict[str, float]]:
        """`cross_table[a][b]` is the share of their games that `a` won, with one seat."""
        return _ByAgent({name: _ByAgent(row) for name, row in _shares_won(self).items()})

    def to_dict(self) -> dict[str, Any]:
        """Give it as `spite tournament --json` prints it.

        Returns:
            The `rules`, `ratings`, `cross_table` and `matches`, with the format's `version`.
        """
        return provenance() | {
            "rules": self.rules.to_dict(),
            "ratings": [asdict(rating) for rating in self.ratings],
            "cross_table": _shares_won(self),
            "matches": [match.to_dict() for match in self.matches],
        }

    def to_csv(self) -> str:
        """Give it as CSV. A name that a spreadsheet would take for a formula gets a leading `'`.

        Returns:
            A row for each agent: its rating, its totals, and its win rate against each other.
            Where language models played, a last column has the `forfeits` among its losses.
        """
        cross = _shares_won(self)
        header = ["agent", "elo", "elo_low", "elo_high", "wins", "losses", "draws"]
        rows = [
            [r.agent, r.elo, *r.ci95, r.wins, r.losses, r.draws, *map(cross[r.agent].get, cross)]
            for r in self.ratings
        ]
        header += [f"against {name}" for name in cross]
        forfeits: Counter[str] = Counter()
        for name, _, figures in _writers(self):
            forfeits[name] += figures["forfeits"]
        if forfeits:
            header, rows = [*header, "forfeits"], [[*row, forfeits[str(row[0])]] for row in rows]
        return to_csv([header, *rows])

    def to_markdown(self) -> str:
        """Give it as Markdown. Markdown syntax in a name is escaped.

        Returns:
            The ratings, the win rates of each pair, and the matches.
        """
        return "\n".join(sheet.to_markdown() for sheet in sheets_of(self))

    def __repr__(self) -> str:
        ratings = ", ".join(f"{rating.agent} {rating.elo:+z.0f}" for rating in self.ratings)
        return printable(f"<Standings: {ratings}>")

    def _repr_html_(self) -> str:
        return to_html([*sheets_of(self)])


def rate(results: Sequence[Evaluation]) -> Standings:
    """Make standings from evaluations that you already have.

    Args:
        results: They may differ in length and need not cover every pair, as long as they link each
            agent to `greedy`.

    Returns:
        The standings.

    Raises:
        InputError: If they mix rules, repeat a pair, leave an agent unlinked, hold two versions of
            an agent under one name, or seat different opponents at one table.

    Examples:
        >>> from spite_agents import evaluate, rate
        >>> [rating.agent for rating in rate([evaluate("random", games=100)]).ratings]
        ['greedy', 'random']
    """
    results, pairs = check_evaluations(results), set()
    for result in results:
        names = result.agent, result.opponent
        pair = frozenset(names) if result.rules.players == 2 else names
        if result.opponent != result.opponents[0]:
            raise InputError(f"a rating needs one opponent in all the other seats, not {names[1]}")
        if result.rules != results[0].rules:
            raise InputError(f"the results mix the rules {results[0].rules} and {result.rules}")
        if len(set(pair)) == 1 or pair in pairs:
            raise InputError(
                f"each result must be of a new pair of names, and {result.agent} against "
                f"{result.opponent} is not"
            )
        pairs.add(pair)
    versions = defaultdict(list)
    for result in results:
        for name, version in zip((result.agent, result.opponent), result.fingerprints, strict=True):
            versions[name].append(version)
    for name, fingerprints in versions.items():
        check_same_agent(name, fingerprints)
    ratings = tuple(fit_ratings(results))
    return Standings(rules=results[0].rules, ratings=ratings, matches=tuple(results))


def _shares_won(standings: Standings) -> dict[str, dict[str, float]]:
    table: dict[str, dict[str, float]] = {rating.agent: {} for rating in standings.ratings}
    for match in standings.matches:
        table[match.agent][match.opponent] = match.win_rate
        if match.rules.players == 2:
            table[match.opponent][match.agent] = match.losses / match.games
    return table


def sheets_of(standings: Standings) -> list[Sheet]:
    cross = _shares_won(standings)
    summaries = [match.to_dict() for match in standings.matches]
    ratings = Sheet(
        f"Ratings from decided games, with {ANCHOR} at 0:",
        ["agent", "Elo", "95% interval", "wins", "losses", "draws"],
        [[r.agent, f"{r.elo:+z.0f}", _elo_range(r), *counts(vars(r))] for r in standings.ratings],
    )
    title, seats = "Share of games that the row won against the column:", standings.rules.players
    if seats > 2:
        title = f"{title[:-1]}, which had {seats - 1} seats. {equal_share_note(1 / seats)}"
    win_rates = Sheet(
        title,
        ["agent", *cross],
        [[name, *(percent(row.get(other)) for other in cross)] for name, row in cross.items()],
    )
    matches = Sheet(
        "Matches:",
        ["agent", "opponent", "wins", "losses", "draws", "of decided", "95% interval"],
        [[m["agent"], m["opponent"], *counts(m), *decided_cells(m)] for m in summaries],
        text_columns=2,
    )
    return [ratings, win_rates, matches, *_replies_sheets(standings)]


def _writers(standings: Standings) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each language model of each match, its rival, and the figures of its replies."""
    for match in standings.matches:
        names = match.agent, match.opponent
        for pair, figures in zip((names, names[::-1]), match.replies.values(), strict=True):
            if figures:
                yield *pair, figures


def _replies_sheets(standings: Standings) -> list[Sheet]:
    rows = [[name, rival, *cells_of(figures)] for name, rival, figures in _writers(standings)]
    header = ["model", "against", *(label for label, _ in ROWS.values())]
    title = "Language models, whose forfeits count among their losses above:"
    return [Sheet(title, header, rows, text_columns=2)] if rows else []


def _elo_range(rating: Rating) -> str:
    if rating.agent == ANCHOR:
        return "anchor"
    match rating.ci95:
        case None, None:
            return "unknown"
        case None, high:
            return f"below {high:+z.0f}"
        case low, None:
            return f"above {low:+z.0f}"
    return " to ".join(f"{end:+z.0f}" for end in rating.ci95)
