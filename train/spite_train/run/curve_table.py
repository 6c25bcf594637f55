"""Learning curves as a tidy table: one row for each evaluation against each opponent."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from spite_agents.evaluation.sheets import to_csv
from spite_train.run.metrics import AGAINST_EACH, Row, cell
from spite_train.settings.common import CommonSettings

_OF_THE_RUN = "run", "algorithm", "rules", "seed"
COLUMNS = *_OF_THE_RUN, "opponent", "step", "due_step", "seconds", "games", *AGAINST_EACH


@dataclass(frozen=True)
class Curve:
    """A run's evaluations, with its resolved config and each opponent's name by its spec."""

    run: str
    config: CommonSettings
    names: Mapping[str, str]
    evaluations: list[Row]

    @property
    def opponents(self) -> dict[str, str]:
        """The names of those that it was validated against, by spec."""
        return {spec: self.names[spec] for spec in self.config.evaluation.opponents}

    def rows(self) -> Iterator[list[object]]:
        config = self.config
        about = [self.run, config.algorithm, str(config.env.rules), config.seed]
        for row in self.evaluations:
            step = int(row["step"])
            when = [step, _due_step(step, config), cell(row, "seconds")]
            for spec, name in self.opponents.items():
                shares = (cell(row, f"{column}/{spec}") for column in AGAINST_EACH)
                yield [*about, name, *when, config.evaluation.games, *shares]

    def to_csv(self) -> str:
        return to_csv([COLUMNS, *self.rows()])


def run_name(folder: Path) -> str:
    """The folder's name, and in a sweep its setting's too. A whole path is not for publishing."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (a link keeps its own name)
    is_in_sweep = re.fullmatch(r"seed-\d+", folder.name) and folder.parent.name
    return f"{folder.parent.name}/{folder.name}" if is_in_sweep else folder.name


def _due_step(step: int, config: CommonSettings) -> int:
    """An iteration runs past it by an amount that differs from seed to seed."""
    if step >= config.total_steps:
        return config.total_steps
    every, halvings = config.evaluation.every or 1, config.evaluation.early or 0
    early = (every >> 1 + n for n in range(halvings))
    return max(due for due in (step - step % every, *early) if due <= step)
