"""Writes a constraints file that pins each dependency to its lower bound in pyproject.toml."""

import sys
import tomllib
from pathlib import Path

# PyPI's older builds of torch for Linux bring several gigabytes of CUDA libraries.
LEFT_AS_INSTALLED = {"torch"}


def lowest_pins(project):
    for requirement in project["dependencies"] + project["optional-dependencies"]["train"]:
        name, _, bounds = requirement.partition(">=")
        if not bounds:
            raise SystemExit(f"{requirement} has no lower bound in pyproject.toml")
        if name not in LEFT_AS_INSTALLED:
            yield f"{name}=={bounds.partition(',')[0]}\n"


if __name__ == "__main__":
    settings = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))
    Path(sys.argv[1]).write_text("".join(lowest_pins(settings["project"])))
