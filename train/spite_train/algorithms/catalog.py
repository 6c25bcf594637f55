"""The list of algorithms, as the whole config: the common keys, and a section for each."""

import pkgutil
from typing import Annotated, Any, Literal, Self

from pydantic import model_validator

from spite_agents.models.extras import needs_extra
from spite_train.algorithms.interface import AlgorithmSettings
from spite_train.algorithms.ppo.settings import PPOSettings
from spite_train.algorithms.sb3.settings import SB3Settings
from spite_train.algorithms.td.settings import TDSettings
from spite_train.settings.common import SELF, CommonSettings
from spite_train.settings.section import ANY_CASE, KeyProblem


class Config(CommonSettings):
    """To add an algorithm, give it a name and a section here."""

    algorithm: Annotated[Literal["ppo", "sb3", "td"], ANY_CASE] = "ppo"
    """`ppo`, `sb3` or `td`. Its own settings go under that key."""
    ppo: PPOSettings = PPOSettings()
    """Our PPO, in plain torch, for any network and encoding."""
    sb3: SB3Settings = SB3Settings()
    """Stock MaskablePPO from sb3-contrib, with its own keywords and defaults."""
    td: TDSettings = TDSettings()
    """A value network for a planner. It takes no `env.encoding`, `env.draw_reward` or
    `env.progress_reward`. Without `td.network` it needs no torch, and takes no `device`."""

    @model_validator(mode="after")
    def _fill_defaults(self) -> Self:
        vars(self).update(self.with_defaults(self.section.defaults(self)))  # It is frozen.
        return self

    @model_validator(mode="after")
    def _check_sections(self) -> Self:
        for name, kind in ALGORITHMS.items():
            changed = getattr(self, name).model_dump(exclude_defaults=True)
            if name != self.algorithm and changed.keys() & kind.model_fields:
                raise KeyProblem(
                    f"these settings have no effect with algorithm: {self.algorithm}; "
                    f"remove them, or set algorithm: {name}",
                    name,
                )
        self.section.check(self)
        return self

    def resolved(self, begun: Self | None = None) -> Self:
        if begun and (same := self.in_version(begun.version)) is not self:
            return same.resolved(begun)
        section = self.section.resolved(self, begun and getattr(begun, self.algorithm))
        return super().resolved(begun).model_copy(update={self.algorithm: section})

    def in_version(self, version: int) -> Self:
        """With that version's defaults for the keys that were left out, unless it names its own."""
        if version == self.version or "version" in self.model_fields_set:
            return self
        return self.model_validate(self.given() | {"version": version})

    def idle_settings(self) -> dict[str, str]:
        """Each key that was changed, and that this run would not heed, with the reason."""
        idle = self.section.idle_keys(self)
        if self.sets_self_play and SELF not in self.env.weights:
            idle.setdefault("self_play", f"env.opponent has no {SELF}")
        return {key: str(why) for key, why in idle.items() if why}

    def to_dict(self) -> dict[str, Any]:
        """Every key that has an effect, as plain values."""
        return self.model_dump(mode="json", exclude=ALGORITHMS.keys() - {self.algorithm})

    def given(self) -> dict[str, Any]:
        """Of those, the ones that were not left to their defaults."""
        unused = ALGORITHMS.keys() - {self.algorithm}
        return self.model_dump(mode="json", exclude=unused, exclude_unset=True)


ALGORITHMS = {key: x for key, x in Config.sections().items() if issubclass(x, AlgorithmSettings)}


def algorithm_class(name: str) -> type:
    """The learner, which is an `Algorithm`."""
    with needs_extra(f"algorithm: {name}"):
        return pkgutil.resolve_name(ALGORITHMS[name].learner)
