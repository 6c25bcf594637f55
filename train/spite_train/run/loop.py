"""The loop of a run: learn, and at their intervals snapshot, log, evaluate and checkpoint."""

import math
import statistics
import time
from dataclasses import replace
from typing import Any

import numpy as np

from spite_agents.evaluation.evaluate import evaluate_each
from spite_agents.evaluation.results import Evaluation
from spite_agents.models.format import Model
from spite_env.engine import EVALUATION, VALIDATION
from spite_env.play import Agent
from spite_train.algorithms.interface import Algorithm
from spite_train.run.callback import Callback, call_back
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.dependencies import OPPONENT, Dependency, Pins, refuse_live_changes
from spite_train.run.display import Display
from spite_train.run.folder import RunFolder
from spite_train.run.interrupts import Interrupted, deferred_signals
from spite_train.run.metrics import WIN_RATE, Row
from spite_train.run.pool import Pool, own_agent

METRIC_ROWS = 200  # At most, apart from those of evaluations.
DRAWING_SECONDS = 30  # At least, between two pictures of a run that goes on.
_SCORE_FIELDS = ("games", "wins", "losses", "draws", "win_rate", "ci95")


class Run:
    def __init__(
        self,
        folder: RunFolder,
        algorithm: Algorithm,
        pins: Pins,
        display: Display,
        callback: Callback | None,
    ) -> None:
        """Every agent is loaded now, so that a bad one costs no work."""
        self._folder, self._config, self._algorithm = folder, folder.config, algorithm
        self._pins, self._display, self._callback = pins, display, callback
        self._pool, evaluation = Pool(self._config, self._load), self._config.evaluation
        specs = dict.fromkeys(evaluation.opponents + evaluation.final_opponents)
        self._evaluation_opponents = {spec: self._load(spec) for spec in specs}
        self._names = {spec: agent.name for spec, agent in self._evaluation_opponents.items()}

    def restore(self, saved: Checkpoint | None) -> int:
        """Take up a checkpoint, if there is one. Tells the step that the run stands at."""
        self._saved = saved
        if saved is None:
            return 0
        self._algorithm.restore(saved.algorithm)
        saved.is_stopped &= saved.config["total_steps"] == self._config.total_steps  # Or extended.
        saved.config, code = self._config.to_dict(), self._algorithm.model().code
        saved.best = replace(saved.best, code=code)
        saved.snapshots = [replace(each, code=code) for each in saved.snapshots]
        return saved.steps

    def complete(self) -> None:
        """After `restore`, go on to `result.json`."""
        state = self._start(self._saved)
        try:
            self._learn(state)
            result = self._result()
        except (Exception, Interrupted):
            self._draw()
            raise
        self._draw()
        self._folder.finish(state, result)
        self._display.show_result(result)

    def _learn(self, state: Checkpoint) -> None:
        with self._display.running(state.steps):
            self._show_evaluation()
            with deferred_signals() as signals:
                while state.steps < self._config.total_steps and not (signals or state.is_stopped):
                    self._iterate()
            if signals:
                self._save()
                raise Interrupted(f"Stopped at step {state.steps:,}.", signals[0])

    def _load(self, spec: str) -> Agent:
        pinned = self._pins[Dependency(OPPONENT, spec)]
        agent = pinned.agent(self._folder.trust_code, self._config.env.rules)
        agent.check_table(self._config.env.rules)
        return agent

    def _start(self, saved: Checkpoint | None) -> Checkpoint:
        self._clock_zero = time.monotonic() - (saved.seconds if saved else 0)
        self._drawn_at = self._seconds
        self._state = state = saved or Checkpoint(config=self._config.to_dict(), best=self._model())
        fingerprints = [each.fingerprint for each in self._pins.values()]
        if saved:
            self._display.say(f"Resuming {self._folder.path} from step {saved.steps:,}")
            if saved.fingerprints != fingerprints:  # Something was mended, or is not known.
                saved.best_win_rate = self._validate(saved.best)[WIN_RATE]
        else:
            self._display.say(f"Training in {self._folder.path}")
            state.snapshots = [state.best] if self._pool.has_self_play else []
            state.metrics.close_row(0, self._seconds)
            self._evaluate()
        state.fingerprints = fingerprints
        self._save()
        self._algorithm.set_opponent(self._pool.opponent(state.snapshots))
        return state

    def _iterate(self) -> None:
        config, state, before = self._config, self._state, self._state.steps
        values = self._algorithm.learn()
        state.steps = int(self._algorithm.steps)
        for name, value in values.items():
            if not math.isfinite(value):
                raise FloatingPointError(f"{name} became {value} at step {state.steps:,}")
        if state.steps == before:
            self._model()  # A broken network may choose nothing, and so give no loss to tell of it.
        state.metrics.note(values)
        self._display.advance(state.steps)

        def is_due(every: Any) -> bool:
            return state.steps // every > before // every or state.steps >= config.total_steps

        if self._pool.has_self_play and is_due(config.self_play.every):
            state.snapshots = [*state.snapshots, self._model()][-config.self_play.snapshots :]
            self._algorithm.set_opponent(self._pool.opponent(state.snapshots))
        every, halvings = config.evaluation.every or 0, config.evaluation.early or 0
        early = (every >> 1 + n for n in range(halvings))
        evaluates = is_due(every) or any(before < n <= state.steps for n in early)
        if evaluates or is_due(math.ceil(config.total_steps / METRIC_ROWS)):
            state.metrics.close_row(state.steps, self._seconds)
        if evaluates:
            self._evaluate()
            self._save()
            self._show_evaluation()
            if self._seconds - self._drawn_at >= DRAWING_SECONDS:
                self._draw()
        elif self._seconds - state.seconds >= config.checkpoint_seconds:
            self._save()

    def _evaluate(self) -> None:
        """Add the validation results to the last row, keep the best model, and call back."""
        state, model, row = self._state, self._model(), self._state.metrics.rows[-1]
        row |= self._validate(model)
        if self._config.evaluation.keep == "last" or row[WIN_RATE] >= state.best_win_rate:
            state.best, state.best_step, state.best_win_rate = model, state.steps, row[WIN_RATE]
        if self._callback is not None:
            agent = own_agent(self._model(), name=self._folder.spec)
            try:
                state.is_stopped = call_back(self._callback, agent, row)
                refuse_live_changes(self._pins)
            except BaseException:  # Such as a tuner's, to prune a trial.
                self._save()
                raise

    def _validate(self, model: Model) -> Row:
        settings, row = self._config.evaluation, {}
        for spec in settings.opponents:
            result = self._play(model, spec, VALIDATION, settings.games, self._config.seed)
            row[f"{WIN_RATE}/{spec}"] = result.win_rate
            row[f"draw_rate/{spec}"] = result.draws / result.games
            row[f"ci95_low/{spec}"], row[f"ci95_high/{spec}"] = result.ci95
        mean = statistics.fmean(row[f"{WIN_RATE}/{spec}"] for spec in settings.opponents)
        return {WIN_RATE: mean, **row}

    def _result(self) -> dict[str, Any]:
        config, state, settings, scores = self._config, self._state, self._config.evaluation, {}
        for spec in settings.final_opponents:
            games, seed = settings.final_games, settings.final_seed
            played = self._play(state.best, spec, EVALUATION, games, seed)
            scores[spec] = {"opponent": self._names[spec], "fingerprint": played.fingerprints[1]}
            scores[spec] |= {name: getattr(played, name) for name in _SCORE_FIELDS}
        own = (each for each in self._pins.values() if each.dependency.role != OPPONENT)
        return {
            "environment": config.environment,
            "algorithm": config.algorithm,
            "rules": str(config.env.rules),
            "seed": config.seed,
            "fingerprints": {each.dependency.role: each.fingerprint for each in own},
            "steps": state.steps,
            "seconds": round(self._seconds, 1),
            "best_step": state.best_step,
            "validation_win_rate": state.best_win_rate,
            "final_seed": settings.final_seed,
            WIN_RATE: scores[settings.final_opponents[0]][WIN_RATE],
            "evaluations": scores,
        }

    def _play(self, model: Model, spec: str, stream: int, games: int, seed: int) -> Evaluation:
        env = self._config.env
        return evaluate_each(
            [own_agent(model, name=model.kind)],
            self._evaluation_opponents[spec],
            rules=env.rules,
            games=games,
            seed=seed,
            max_actions=env.max_actions,
            threads=self._config.threads,
            stream=stream,
        )[0]

    def _save(self) -> None:
        self._model()  # So that no checkpoint holds a broken network.
        self._state.algorithm, self._state.seconds = self._algorithm.state(), self._seconds
        self._folder.save(self._state)

    def _draw(self) -> None:
        self._folder.draw(self._state, self._names)
        self._drawn_at = self._seconds

    def _model(self) -> Model:
        model = self._algorithm.model()
        # A user's network may hold infinities by design, as an attention mask does.
        is_sound = (lambda array: ~np.isnan(array)) if model.code else np.isfinite
        if not all(is_sound(array).all() for array in model.weights.values()):
            steps = self._algorithm.steps
            raise FloatingPointError(f"the weights became NaN or infinite by step {steps:,}")
        return model

    def _show_evaluation(self) -> None:
        latest = self._state.metrics.evaluations[-1]
        names = {spec: self._names[spec] for spec in self._config.evaluation.opponents}
        self._display.show_evaluation(latest, names)

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._clock_zero
