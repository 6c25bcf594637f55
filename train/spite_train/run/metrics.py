"""The rows of `metrics.csv`."""

from dataclasses import dataclass, field

from spite_agents.evaluation.sheets import to_csv

Row = dict[str, float]
WIN_RATE = "win_rate"  # The mean over the validation opponents; `win_rate/<spec>` is one of them.


@dataclass
class Metrics:
    """A row holds the means of the iterations since the row before."""

    rows: list[Row] = field(default_factory=list)
    pending: dict[str, tuple[float, int]] = field(default_factory=dict)  # Sums and counts.

    def note(self, values: Row) -> None:
        for name, value in values.items():
            total, count = self.pending.get(name, (0.0, 0))
            self.pending[name] = total + float(value), count + 1

    def close_row(self, step: int, seconds: float) -> None:
        means = {name: total / count for name, (total, count) in self.pending.items()}
        self.rows.append({"step": step, "seconds": round(seconds, 3), **means})
        self.pending = {}

    @property
    def evaluations(self) -> list[Row]:
        return [row for row in self.rows if WIN_RATE in row]

    def to_csv(self) -> str:
        columns = list(dict.fromkeys(name for row in self.rows for name in row))
        return to_csv([columns, *([_cell(row, name) for name in columns] for row in self.rows)])


def _cell(row: Row, name: str) -> object:
    """Not as text, which would be kept from looking like a formula by its minus sign."""
    if name not in row or name == "step":
        return row.get(name)
    rounded = float(f"{row[name]:.6g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e6 else rounded
