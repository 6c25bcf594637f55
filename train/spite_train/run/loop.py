"""The loop of a run: learn, and at their intervals snapshot, log, evaluate and checkpoint."""

import math
import statistics
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from spite_agents.evaluation.evaluate import evaluate_each
from spite_agents.evaluation.results import Evaluation
from spite_agents.model import Model
from spite_env.engine.generator import EVALUATION, VALIDATION
from spite_train.algorithms.interface import Algorithm
from spite_train.config.schema import Config
from spite_train.run.callback import Callback, call_back
from spite_train.run.checkpoint import Checkpoint
from spite_train.run.display import Display
from spite_train.run.folder import RunFolder
from spite_train.run.interrupts import Interrupted, deferred_signals
from spite_train.run.kept.needs import OPPONENT, Kept, Need, refuse_live_changes
from spite_train.run.metrics import WIN_RATE
from spite_train.run.pool import Pool, own_agent

METRIC_ROWS = 200  # At most, apart from those of evaluations.
_SCORE_FIELDS = ("games", "wins", "losses", "draws", "win_rate", "ci95")


class Run:
    def __init__(
        self,
        config: Config,
        algorithm: Algorithm,
        kept: Mapping[Need, Kept],
        display: Display,
        callback: Callback | None,
    ) -> None:
        """`config` is resolved. Every agent is loaded now, so that a bad one costs no work."""
        self._config, self._algorithm, self._kept = config, algorithm, kept
        self._display, self._callback = display, callback
        self._pool = Pool(config, self._load)
        specs = config.evaluation.opponents + config.evaluation.final_opponents
        self._evaluation_opponents = {spec: self._load(spec) for spec in dict.fromkeys(specs)}
        self._names = {spec: agent.name for spec, agent in self._evaluation_opponents.items()}

    def restore(self, saved: Checkpoint | None) -> int:
        """Take up a checkpoint, if there is one. Tells the step that the run stands at."""
        self._saved = saved
        if saved is None:
            return 0
        self._algorithm.restore(saved.algorithm)
        saved.is_stopped &= saved.config["total_steps"] == self._config.total_steps  # Or extended.
        saved.config = self._config.to_dict()
        saved.give_code(self._algorithm.model().code)
        return saved.steps

    def complete(self, folder: RunFolder) -> None:
        """After `restore`, go on to `result.json`."""
        self._folder = folder
        self._start(self._saved)
        state = self._state
        with self._display.running(state.steps):
            self._show_evaluation()
            with deferred_signals() as signals:
                while state.steps < self._config.total_steps and not (signals or state.is_stopped):
                    self._iterate()
            if signals:
                self._save()
                raise Interrupted(f"Stopped at step {state.steps:,}.", signals[0])
        result = self._result()
        folder.draw(state, self._names)
        folder.finish(state, result)
        self._display.show_result(result)

    def _load(self, spec: str) -> Any:
        return self._kept[Need(OPPONENT, spec)].agent(self._config.env.rules)

    def _start(self, saved: Checkpoint | None) -> None:
        self._clock_zero = time.monotonic() - (saved.seconds if saved else 0)
        fingerprints = [each.fingerprint for each in self._kept.values()]
        if saved:
            self._state = saved
            self._display.say(f"Resuming {self._folder.path} from step {saved.steps:,}")
            if saved.fingerprints != fingerprints:  # Something was mended, or is not known.
                saved.best_win_rate = _mean_win_rate(self._validate(saved.best))
        else:
            model = self._model()
            snapshots = [model] if self._pool.has_self_play else []
            self._state = Checkpoint(config=self._config.to_dict(), best=model, snapshots=snapshots)
            self._display.say(f"Training in {self._folder.path}")
            self._state.metrics.close_row(0, self._seconds)
            self._evaluate()
            self._call_back()
        self._state.fingerprints = fingerprints
        self._save()
        self._algorithm.set_opponent(self._pool.opponent(self._state.snapshots))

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
            self._call_back()
            self._save()
            self._folder.draw(state, self._names)
            self._show_evaluation()
        elif self._seconds - state.seconds >= config.checkpoint_seconds:
            self._save()

    def _evaluate(self) -> None:
        """Add the validation results to the last row, and keep the model if it is the best."""
        config, state, model = self._config, self._state, self._model()
        results, row = self._validate(model), state.metrics.rows[-1]
        row[WIN_RATE] = _mean_win_rate(results)
        for spec, result in results.items():
            row[f"{WIN_RATE}/{spec}"] = result.win_rate
            row[f"draw_rate/{spec}"] = result.draws / result.games
            row[f"ci95_low/{spec}"], row[f"ci95_high/{spec}"] = result.ci95
        if config.evaluation.keep == "last" or row[WIN_RATE] >= state.best_win_rate:
            state.best, state.best_step, state.best_win_rate = model, state.steps, row[WIN_RATE]

    def _validate(self, model: Model) -> dict[str, Evaluation]:
        settings, seed = self._config.evaluation, self._config.seed
        return {
            s: self._play(model, s, VALIDATION, settings.games, seed) for s in settings.opponents
        }

    def _call_back(self) -> None:
        if self._callback is not None:
            state, agent = self._state, own_agent(self._model(), name=self._folder.spec)
            try:
                state.is_stopped = call_back(self._callback, agent, state.metrics.rows[-1])
                refuse_live_changes(self._kept)
            except BaseException:  # Such as a tuner's, to prune a trial.
                self._save()
                raise

    def _result(self) -> dict[str, Any]:
        config, state, settings = self._config, self._state, self._config.evaluation
        scores = {}
        for spec in config.evaluation.final_opponents:
            played = self._play(
                state.best, spec, EVALUATION, settings.final_games, settings.final_seed
            )
            scores[spec] = {"opponent": self._names[spec], "fingerprint": played.fingerprints[1]}
            scores[spec] |= {name: getattr(played, name) for name in _SCORE_FIELDS}
        return {
            "environment": config.environment,
            "algorithm": config.algorithm,
            "rules": str(config.env.rules),
            "seed": config.seed,
            "fingerprints": {
                need.role: each.fingerprint
                for need, each in self._kept.items()
                if need.role != OPPONENT
            },
            "steps": state.steps,
            "seconds": round(self._seconds, 1),
            "best_step": state.best_step,
            "validation_win_rate": state.best_win_rate,
            "final_seed": settings.final_seed,
            WIN_RATE: scores[config.evaluation.final_opponents[0]][WIN_RATE],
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

    def _model(self) -> Model:
        model = self._algorithm.model()
        # A user's network may hold infinities by design, as an attention mask does.
        is_sound = (lambda array: ~np.isnan(array)) if model.code else np.isfinite
        if not all(is_sound(array).all() for array in model.weights.values()):
            raise FloatingPointError(
                f"the weights became NaN or infinite by step {self._algorithm.steps:,}"
            )
        return model

    def _show_evaluation(self) -> None:
        latest = self._state.metrics.evaluations[-1]
        names = {spec: self._names[spec] for spec in self._config.evaluation.opponents}
        self._display.show_evaluation(latest, names)

    @property
    def _seconds(self) -> float:
        return time.monotonic() - self._clock_zero


def _mean_win_rate(results: Mapping[str, Evaluation]) -> float:
    return statistics.fmean(result.win_rate for result in results.values())
