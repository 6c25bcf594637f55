"""`export`: an agent's network as an ONNX file."""

import os

from spite_agents.loading import AgentLike, load_agent
from spite_agents.models.extras import needs_extra
from spite_env import InputError
from spite_env.inputs import PathLike, as_path, write_atomically


def export(agent: AgentLike, file: PathLike, *, trust_code: bool = False) -> int:
    """Write the agent's network as ONNX, with the mask, the encoding's name and the rules inside.

    `agent` is anything that `load_agent` takes, and the file is one too. Nothing is written unless
    the file scores real positions as the network does. Tells how many were compared.
    """
    path = as_path(file)
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise InputError(f"the file's name must end in .onnx, and not be a folder's: {path}")
    loaded = load_agent(agent, trust_code=trust_code)
    with needs_extra("export", "onnx"):
        from spite_agents.models.onnx.export import to_onnx
    name = os.fspath(agent) if isinstance(agent, str | os.PathLike) else loaded.name
    content, positions = to_onnx(loaded, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return positions
