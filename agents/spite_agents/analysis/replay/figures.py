"""Splits each change in the chance of winning into luck and play."""

from dataclasses import replace
from typing import NamedTuple

from spite_agents.analysis.replay.chance import Chance
from spite_agents.analysis.replay.luck import chance_before_the_cards, trajectory_of
from spite_agents.analysis.replay.records import Replay


class _Figures(NamedTuple):
    luck: float
    chance: float
    play: float


def with_chances(replay: Replay, chance: Chance) -> Replay:
    steps, trajectory = replay.steps, trajectory_of(replay.episode)
    outlooks = chance.outlooks(trajectory.states[steps.start : steps.stop + 1])
    # Seat 0's chance by step, with the newest cards known, and before they were.
    known = dict(enumerate(chance.of_winning(outlooks, 0).tolist(), steps.start))
    unknown = known | {
        step + 1: chance_before_the_cards(chance, trajectory, step)
        for step in range(max(steps.start - 1, 0), steps.stop)
        if trajectory.reveals[step]
    }
    figures = {}
    for note in replay.moves:
        chances = unknown[note.step], known[note.step], unknown[note.step + 1]
        before, now, after = (_for(note.seat, each) for each in chances)
        figures[note.step] = _Figures(now - before, now, after - now)
    end, turns = known[steps.stop], []
    stops = [*(turn.step for turn in replay.turns[1:]), steps.stop]
    for turn, stop in zip(replay.turns, stops, strict=False):
        moves = [figures[step] for step in range(turn.step, stop)]
        before, after = moves[0].chance - moves[0].luck, moves[-1].chance + moves[-1].play
        if stop == len(replay.episode.actions):  # Its last cards are the last turn's luck.
            after = _for(turn.seat, end)
        play = sum(move.play for move in moves)
        luck = after - before - play
        turns.append(replace(turn, chance_before=before, luck=luck, play=play, chance_after=after))
    notes = (replace(note, **figures[note.step]._asdict()) for note in replay.moves)
    return replace(replay, turns=tuple(turns), moves=tuple(notes), final_chances=(end, 1 - end))


def _for(seat: int, chance: float) -> float:
    return chance if seat == 0 else 1 - chance
