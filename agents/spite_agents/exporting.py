"""`export`: an agent's network as an ONNX file."""

import os

from spite_agents.loading import AgentLike, load_agent
from spite_agents.models.extras import needs_extra
from spite_agents.planning.batched import PlanningAgent
from spite_agents.planning.stored import as_file
from spite_env import InputError
from spite_env.inputs import PathLike, as_path, write_atomically


def export(agent: AgentLike, file: PathLike, *, trust_code: bool = False) -> int:
    """Write an agent's network as an ONNX file, of opset 18, which is an agent too.

    Nothing is written unless the file scores thousands of real positions as the network does, to a
    part in a thousand. The file holds:

    - **Inputs**, for any number of games: `observation`, or `table` and `moves`, all float32;
      `mask`, bool; and with memory `state`, float32.
    - **Outputs**: `logits`, or a Q-learner's `action_values`, with −1e9 for illegal slots;
      `values`, if it has them; and with memory `next_state`.
    - **Metadata**: `encoding`, `rules`, `environment`, `spite_env_format`; `players`, if there are
      more than two; and with memory `initial_state`, as JSON.

    That of `td.network`, or of a `planning_agent` over a torch module, takes the `observation` of
    any number of endings and gives their `values`. Its `encoding` is `endings`, and it also notes
    the version of their `features`, the `cap` and the values' `unit`.

    To play a file that keeps its weights in a second file also needs `onnx`, and that file must lie
    within its folder.

    Args:
        agent: Whatever `load_agent` takes, SB3 models and `as_agent`'s modules included.
        file: A path that ends in `.onnx`. Its folder is made if need be.
        trust_code: Let code run that is stored in a run folder or a `.zip`.

    Returns:
        How many positions were compared.

    Raises:
        InputError: Without the extra `onnx`. For the built-in agents, `td` models without
            `td.network`, `ActionFeatureNetwork`, and networks that branch on their values, draw
            random numbers in play, or work anything out outside torch. Also for one in half
            precision, unless the file scores the same.
    """
    path = as_path(file)
    if path.suffix.lower() != ".onnx" or path.is_dir():
        raise InputError(f"the file's name must end in .onnx, and not be a folder's: {path}")
    loaded = load_agent(agent, trust_code=trust_code)
    with needs_extra("export", "onnx"):
        from spite_agents.models.onnx.export import to_onnx
    name = os.fspath(agent) if isinstance(agent, str | os.PathLike) else loaded.name
    if isinstance(loaded, PlanningAgent):
        content, positions = as_file(loaded, name)
    else:
        content, positions = to_onnx(loaded, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, content)
    return positions
