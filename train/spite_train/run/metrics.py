"""The rows of `metrics.csv`, and of the TensorBoard log."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, field

from spite_agents.evaluation.sheets import to_csv

Row = dict[str, int | float]
WIN_RATE = "win_rate"  # The mean over the validation opponents; `win_rate/<spec>` is one of them.
AGAINST_EACH = WIN_RATE, "ci95_low", "ci95_high", "draw_rate"  # Each is followed by `/<spec>`.
_LARGEST_FLOAT32 = 3.4e38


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

    def to_events(self, first_row: int, start_time: float) -> bytes:
        """A whole event file, since the libraries' writers append in place, which a kill can tear.

        Not through tensorboardX, whose import loads torch if that is installed, and so takes 2.4 s
        where this takes 0.3.
        """
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.summary.writer.record_writer import RecordWriter

        records = RecordWriter(file := io.BytesIO())
        records.write(Event(wall_time=start_time, file_version="brain.Event:2").SerializeToString())
        for row in self.rows[first_row:]:
            event = Event(wall_time=start_time + row["seconds"], step=int(row["step"]))
            for name in (name for name in row if name not in ("step", "seconds")):
                value = max(-_LARGEST_FLOAT32, min(row[name], _LARGEST_FLOAT32))
                event.summary.value.add(tag=name.encode(errors="replace"), simple_value=value)
            records.write(event.SerializeToString())
        return file.getvalue()

    def to_csv(self) -> str:
        columns = list(dict.fromkeys(name for row in self.rows for name in row))
        return to_csv([columns, *([cell(row, name) for name in columns] for row in self.rows)])


def read_evaluations(text: str, specs: Iterable[str]) -> list[Row]:
    """From `metrics.csv`. The first release wrote no intervals."""
    names = ["seconds", WIN_RATE, *(f"{x}/{spec}" for spec in specs for x in AGAINST_EACH)]
    headings = dict(zip(names, next(csv.reader([to_csv([names])])), strict=True))  # As escaped.
    return [
        {"step": int(row["step"])}
        | {name: float(row[heading]) for name, heading in headings.items() if row.get(heading)}
        for row in csv.DictReader(io.StringIO(text))
        if row[WIN_RATE]
    ]


def cell(row: Row, name: str) -> object:
    """Not as text, which would be kept from looking like a formula by its minus sign."""
    if name not in row or name == "step":
        return row.get(name)
    rounded = float(f"{row[name]:.6g}")
    return int(rounded) if rounded.is_integer() and abs(rounded) < 1e6 else rounded
