"""What a config names outside itself, and each such thing as it was when a run took it."""

import contextlib
import tempfile
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

from spite_agents.built_in import BuiltIn, is_built_in
from spite_agents.extras import needs_extra
from spite_agents.fingerprints import DECLARING, fingerprint
from spite_agents.loading import (
    agent_from_code,
    agent_from_model,
    agent_from_path,
    load_agent,
    stored_agent,
)
from spite_agents.model import Model
from spite_agents.networks.architecture import SHIPPED
from spite_agents.user_code.code import Code
from spite_agents.user_code.scripts import find_code
from spite_env.errors import InputError
from spite_env.switches import Rules
from spite_train.config.schema import Config

NETWORK, REWARD, START, OPPONENT = "network", "reward", "start_from", "opponent"
_IN_USE: ContextVar[Mapping[str, Code]] = ContextVar("code_in_use")


class Need(NamedTuple):
    role: str
    spec: str

    @property
    def runs_code(self) -> bool:
        """Whether the spec itself names some. A model or a `.zip` asks for trust as it loads."""
        is_named = ":" in self.spec and not is_built_in(self.spec) and not stored_agent(self.spec)
        return self.role in (NETWORK, REWARD) or is_named


def needs_of(config: Config) -> list[Need]:
    own = {NETWORK: config.ppo.network, REWARD: config.ppo.reward, START: config.start_from}
    if own[NETWORK] in SHIPPED:
        del own[NETWORK]
    named = [Need(role, spec) for role, spec in own.items() if spec]
    return named + [Need(OPPONENT, spec) for spec in config.opponent_specs]


class AgentFile(NamedTuple):
    """An SB3 `.zip` or an ONNX export."""

    suffix: str
    content: bytes


class CodeFailure(InputError):
    """The user's network or reward function raised in mid-run."""

    def __init__(self, message: str, role: str = NETWORK) -> None:
        super().__init__(message)
        self.role = role


@dataclass(frozen=True)
class Kept:
    """`content` is a built-in agent's versioned name, or None for an installed module's agent."""

    need: Need
    content: str | Model | Code | AgentFile | None
    agent_fingerprint: str | None = None
    is_original: bool = True  # Else it was read from a run folder.

    @property
    def fingerprint(self) -> str:
        if self.is_trained_code:
            return cast(Code, self.content).fingerprint  # It may grow until it is saved.
        if isinstance(self.content, str):
            return self.content
        return self.agent_fingerprint or fingerprint(self.content)

    @property
    def is_trained_code(self) -> bool:
        """A network or a reward."""
        return isinstance(self.content, Code) and self.need.role != OPPONENT

    def loaded(self) -> Code:
        """That code, which this runs."""
        code = cast(Code, self.content)
        if self.need.role == NETWORK:
            with needs_extra("algorithm: ppo"):
                from spite_agents.networks.building import load_class
            load_class(code)
        return code

    def agent(self, rules: Rules | None = None) -> Any:
        """A new instance of an opponent."""
        content, spec = self.content, self.need.spec
        if isinstance(content, str):
            return load_agent(BuiltIn(content), rules)
        if isinstance(content, Model):
            return agent_from_model(content, name=spec)
        if isinstance(content, AgentFile):
            with tempfile.TemporaryDirectory() as folder:
                (path := Path(folder, f"agent{content.suffix}")).write_bytes(content.content)
                return agent_from_path(path, spec, None)
        if content is None:
            return self._unchanged(load_agent(spec))
        if self.is_original:  # In a sweep, its files may since have changed, or be elsewhere.
            with contextlib.suppress(InputError):
                return self._unchanged(load_agent(spec))
        return self._unchanged(agent_from_code(content))

    def _unchanged(self, agent: Any) -> Any:
        if self.agent_fingerprint not in (None, fingerprint(agent)):
            raise InputError(
                f"{self.need.spec} has other weights or settings each time that it is made, so a "
                "run could not meet it twice. Seed what it draws, and leave its files alone. "
                f"{DECLARING}"
            )
        return agent


def refuse_live_changes(kept: Mapping[Need, Kept]) -> None:
    for each in kept.values():
        if each.is_trained_code and each.is_original:
            each.loaded().refuse_live_changes()


def code_of(spec: str) -> Code:
    return _IN_USE.get({}).get(spec) or find_code(spec)


@contextlib.contextmanager
def using_code(kept: Mapping[Need, Kept]) -> Iterator[None]:
    """Within it, `code_of` gives these networks and rewards."""
    own = (each for need, each in kept.items() if need.role != OPPONENT)
    token = _IN_USE.set({k.need.spec: k.content for k in own if isinstance(k.content, Code)})
    try:
        yield
    finally:
        _IN_USE.reset(token)
