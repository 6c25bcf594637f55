import io
from typing import NamedTuple

import pytest

from served import serve  # noqa: F401
from spite_cli import main
from user_folder import user_folder  # noqa: F401


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def spite(capsys, monkeypatch):
    """Runs the command in this process. A mistake must be expected by its status."""
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*words, typed="", status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        try:
            ended = main([str(word) for word in words])
        except SystemExit as error:
            ended = error.code
        result = Run(ended, *capsys.readouterr())
        assert ended == status, result.err
        return result

    return run
