"""Makes the Makefile's virtual environment, or brings it up to date: install.py FOLDER [PINS]

Old Pythons must be able to read this file, so that it can tell their users what to do.
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

LOWEST = (3, 11)
EXTRAS = ".[train,onnx,llm,dev,docs]"
NO_WHEELS = """
The install failed. If pip found no wheel for this Python or this machine:
  on a Python newer than 3.13, use the tested versions there:  make PYTHON=python3.13
  or let pip choose the versions:                              make PINS=
  on an Intel Mac, which torch no longer supports, leave it out:
    pip install --prefer-binary . && spite train ppo-moves"""


def main(folder: Path, pins: "list[str]") -> None:
    version = ".".join(map(str, sys.version_info[:2]))
    if sys.version_info < LOWEST:
        sys.exit(f"Python {version} is too old. Name 3.11 or later: make PYTHON=python3.13")
    settings, stamp = folder / "pyvenv.cfg", folder / "installed"
    is_another = settings.exists() and f" = {version}." not in settings.read_text()
    sources = b"".join(Path(name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    wanted = hashlib.sha256(sources).hexdigest()
    if not is_another and stamp.exists() and stamp.read_text() == wanted:
        return
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if is_another or not stamp.exists():
        print(f"Making {folder} with Python {version}", flush=True)
        if subprocess.call([sys.executable, "-m", "venv", *["--clear"] * is_another, str(folder)]):
            sys.exit(1)
    options = [f"--constraint={name}" for name in pins]
    if not sys.dont_write_bytecode:  # Python will compile the few modules that are imported.
        options.append("--no-compile")
    install = "-m", "pip", "install", "--prefer-binary", *options, "--editable", EXTRAS
    if subprocess.call([str(python), *install]):
        sys.exit(NO_WHEELS)
    stamp.write_text(wanted)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
