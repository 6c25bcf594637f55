"""Keeps a network's random draws, such as its first weights, away from torch's global generator."""

import functools
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode


class OwnGenerator(TorchDispatchMode):
    """Within `with`, and in that thread alone, torch draws from this one's seed. It is slow."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self.has_drawn = False
        self._on = functools.cache(lambda device: torch.Generator(device).manual_seed(seed))

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if torch.Tag.nondeterministic_seeded in op.tags and kwargs.get("generator") is None:
            wanted = _argument_names(op) | {"generator"}
            twins = (getattr(op.overloadpacket, name) for name in op.overloadpacket.overloads())
            for twin in op, *twins:
                if _argument_names(twin) == wanted:
                    self.has_drawn = True
                    devices = (each.device for each in args if torch.is_tensor(each))
                    device = kwargs.get("device") or next(devices, torch.device("cpu"))
                    return twin(*args, **kwargs | {"generator": self._on(device)})
        return op(*args, **kwargs)


def _argument_names(op: Any) -> set[str]:
    return {argument.name for argument in op._schema.arguments}
