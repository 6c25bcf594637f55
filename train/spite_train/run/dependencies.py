"""What a config names outside itself, and each such thing as it was when a run took it."""

import contextlib
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from spite_agents import loading
from spite_agents.built_in import BuiltIn, is_built_in
from spite_agents.models.extras import needs_extra
from spite_agents.models.format import CODE_FILE, Model
from spite_agents.user_code.code import Code
from spite_agents.user_code.fingerprints import DECLARING, fingerprint
from spite_env import InputError, Rules
from spite_env.inputs import write_atomically
from spite_env.play import Agent
from spite_train.algorithms.catalog import Config
from spite_train.algorithms.interface import NETWORK, REWARD, UserCode

START, OPPONENT = "start_from", "opponent"  # The other roles.
PLACES = {NETWORK: CODE_FILE, REWARD: "reward.py", START: "start"}  # Of the copies in a run.


class Dependency(NamedTuple):
    role: str
    spec: str

    @property
    def runs_code(self) -> bool:
        """Whether the spec itself names some. A model or a `.zip` asks for trust as it loads."""
        is_named = ":" in self.spec and not is_built_in(self.spec)
        return self.role in (NETWORK, REWARD) or (is_named and not loading.stored_agent(self.spec))


def dependencies_of(config: Config) -> list[Dependency]:
    own = config.section.code_specs() | {START: config.start_from}
    named = [Dependency(role, spec) for role, spec in own.items() if spec]
    return named + [Dependency(OPPONENT, spec) for spec in config.opponent_specs]


class AgentFile(NamedTuple):
    """An SB3 `.zip` or an ONNX export."""

    suffix: str
    content: bytes

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, self.content)


@dataclass(frozen=True)
class Pinned:
    """`content` is a built-in agent's versioned name, or None for an installed module's agent."""

    dependency: Dependency
    content: str | Model | Code | AgentFile | None
    agent_fingerprint: str | None = None
    is_original: bool = True  # Else it was read from a run folder.

    @property
    def code(self) -> Code | None:
        """That of a network or a reward."""
        is_learned_with = self.dependency.role != OPPONENT
        return self.content if is_learned_with and isinstance(self.content, Code) else None

    @property
    def fingerprint(self) -> str:
        if isinstance(self.content, str):
            return self.content
        return self.agent_fingerprint or fingerprint(self.content)  # Code may grow until saved.

    def loaded(self, code: Code) -> Code:
        """A network draws from torch's generator as it is imported, so it is loaded seeded."""
        if self.dependency.role == NETWORK:
            with needs_extra(f"the network {code.spec}"):
                from spite_agents.models.torch.building import load_class
            load_class(code)
        return code

    def agent(self, trust_code: bool, rules: Rules | None = None) -> Agent:
        """A new instance of an opponent."""
        content, spec = self.content, self.dependency.spec
        if isinstance(content, str):
            return loading.load_agent(BuiltIn(content), rules)
        if isinstance(content, Model):
            return loading.agent_from_model(content, name=spec, trust_code=trust_code)
        if isinstance(content, AgentFile):
            with tempfile.TemporaryDirectory() as folder:
                content.save(path := Path(folder, f"agent{content.suffix}"))
                return loading.agent_from_path(path, spec, None, trust_code=trust_code)
        if content is None:
            return self._unchanged(loading.load_agent(spec, trust_code=trust_code))
        if self.is_original:  # In a sweep, its files may since have changed, or be elsewhere.
            with contextlib.suppress(InputError):
                return self._unchanged(loading.load_agent(spec, trust_code=trust_code))
        return self._unchanged(loading.agent_from_code(content, trust_code=trust_code))

    def _unchanged(self, agent: Agent) -> Agent:
        if self.agent_fingerprint not in (None, fingerprint(agent)):
            raise InputError(
                f"{self.dependency.spec} has other weights or settings each time that it is made, "
                "so a run could not meet it twice. Seed what it draws, and leave its files alone. "
                f"{DECLARING}"
            )
        return agent


Pins = Mapping[Dependency, Pinned]


def code_in(pins: Pins) -> UserCode:
    return {dependency.role: each.code for dependency, each in pins.items() if each.code}


def refuse_live_changes(pins: Pins) -> None:
    for each in pins.values():
        if each.code and each.is_original:
            each.loaded(each.code).refuse_live_changes()
