"""Installs the project with each dependency at its lower bound: lowest.py EXTRAS [PACKAGE ...]"""

import subprocess
import sys
import tomllib
from pathlib import Path

from packaging.version import Version

ROOT = Path(__file__).parents[3]


def lowest_pins(project, extras):
    """Where two extras bound one package, the higher bound holds."""
    optional = [each for extra in extras for each in project["optional-dependencies"][extra]]
    bounds = {}
    for requirement in project["dependencies"] + optional:
        name, _, versions = requirement.partition(">=")
        if not versions:
            raise SystemExit(f"{requirement} has no lower bound in pyproject.toml")
        bounds.setdefault(name, []).append(Version(versions.partition(",")[0]))
    return [f"{name}=={max(versions)}" for name, versions in bounds.items()]


if __name__ == "__main__":
    extras, *packages = sys.argv[1:]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    pins = lowest_pins(project, extras.split(","))
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*install, "-e", f"{ROOT}[{extras}]", *pins, *packages], check=True)
