"""Keeps the replies of a server until the work that needs them is done, so that it can go on.

They are not kept for longer unless the user asks. Nothing tells when another model is served under
an old name, and its evaluation must not be answered by the one before.
"""

import dataclasses
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import platformdirs

from spite_agents.evaluation.match import Match
from spite_agents.evaluation.results import Evaluation
from spite_agents.language.agent import LanguageModel, ServerError
from spite_agents.language.cache import digest, holds_replies
from spite_agents.language.server import Server
from spite_env.inputs import warn
from spite_env.play import Agent, Lineup


class Unfinished:
    """The work ends with the outermost `with`, unless an exception ends that."""

    def __init__(self, work: str) -> None:
        self._work, self._depth = work, 0
        self._folders: list[Path] = []

    def __enter__(self) -> Self:
        self._depth += 1
        return self

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        self._depth -= 1
        if self._depth == 0 and error is None:
            for folder in self._folders:
                shutil.rmtree(folder, ignore_errors=True)
        elif self._depth == 0 and isinstance(error, ServerError) and self._folders:
            error.args = (f"{error}\nThe replies so far are kept: run it again to go on.",)

    def keeping_replies(self, match: Match) -> Match:
        if not any(map(_needs_a_cache, match.members)):
            return match
        terms = [self._work, match.fingerprints, str(match.rules), match.seed, match.games]
        folder = platformdirs.user_cache_path("spite-env", appauthor=False) / "unfinished"
        self._folders.append(folder := folder / digest([*terms, match.max_actions]))
        if holds_replies(folder):
            warn(
                f"this {self._work} goes on from the replies that an unfinished one left in "
                f"{folder}. If another model has been served since, delete that and start again"
            )
        return _with_models(
            match, lambda each: each.with_cache(folder) if _needs_a_cache(each) else each
        )


def recalling(match: Match, earlier: Evaluation) -> Match:
    """The same match again, in which language models are not asked what they answered then."""
    if not match.waits:
        return match
    games = [(earlier.episode(game), game % match.rules.players) for game in range(earlier.games)]
    return _with_models(match, lambda model: model.recalling(games))


def _needs_a_cache(agent: Agent) -> bool:
    if not isinstance(agent, LanguageModel):
        return False
    return isinstance(agent.complete, Server) and agent.cache is None


def _with_models(match: Match, change: Callable[[LanguageModel], Agent]) -> Match:
    def changed(agent: Agent) -> Agent:
        if isinstance(agent, Lineup):
            return Lineup(list(map(changed, agent.members)))
        return change(agent) if isinstance(agent, LanguageModel) else agent

    return dataclasses.replace(
        match, player=changed(match.player), opponent=changed(match.opponent)
    )
