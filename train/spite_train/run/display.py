"""What a run shows on standard error: a bar on a terminal, and plain lines anywhere."""

import contextlib
import datetime
from collections.abc import Iterator, Mapping
from typing import Any

from rich import progress

from spite_agents.evaluation.progress import progress_console
from spite_train.run.metrics import WIN_RATE, Row


class Display:
    def __init__(self, total_steps: int, *, enabled: bool) -> None:
        self._console = progress_console(is_shown=enabled)
        self._total_steps = total_steps
        self._has_bar = enabled and self._console.is_interactive
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=None),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.completed:,} steps"),
            progress.TextColumn("{task.description}"),
            progress.TimeRemainingColumn(),
            console=self._console,
            expand=True,
            transient=True,
            refresh_per_second=4,
        )
        self._task = self._bar.add_task("", total=total_steps)

    @contextlib.contextmanager
    def running(self, steps: int) -> Iterator[None]:
        self._bar.reset(self._task, completed=steps)
        with self._bar if self._has_bar else contextlib.nullcontext():
            yield

    def say(self, line: str) -> None:
        encoding = self._console.encoding
        line = line.encode(encoding, "replace").decode(encoding)
        self._console.print(line, soft_wrap=True, emoji=False)

    def advance(self, steps: int) -> None:
        self._bar.update(self._task, completed=steps)

    def show_evaluation(self, row: Row, names: Mapping[str, str]) -> None:
        """`names` has each opponent's name by its spec."""
        self._bar.update(self._task, description=f"win rate {row[WIN_RATE]:.1%}")
        results = ", ".join(
            f"{name}: wins {row[f'{WIN_RATE}/{spec}']:5.1%} draws {row[f'draw_rate/{spec}']:5.1%}"
            for spec, name in names.items()
        )
        width = len(f"{self._total_steps:,}")
        clock = datetime.timedelta(seconds=round(row["seconds"]))
        self.say(f"step {row['step']:{width},}  {clock}  against {results}")

    def show_result(self, result: Mapping[str, Any]) -> None:
        self.say(f"Kept the model of step {result['best_step']:,}. On unseen deals:")
        for score in result["evaluations"].values():
            name, (low, high) = score["opponent"], score["ci95"]
            self.say(
                f"  against {name} it wins {score['win_rate']:.1%} (95%: {low:.1%} to {high:.1%}): "
                f"{score['wins']:,} wins, {score['losses']:,} losses, {score['draws']:,} draws"
            )
