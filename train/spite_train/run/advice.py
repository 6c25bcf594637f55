"""Adds to whatever stops a run what is left of it, and how to go on."""

import contextlib
from collections.abc import Iterator

from spite_agents.user_code.code import own_line
from spite_agents.user_code.scripts import SCRIPT
from spite_env import InputError
from spite_env.inputs import is_out_of_memory
from spite_env.play import AgentError, without_notes
from spite_train.algorithms.interface import NETWORK, CodeFailure
from spite_train.run.dependencies import OPPONENT, Dependency, Pins
from spite_train.run.folder import RunFolder
from spite_train.run.interrupts import Interrupted
from spite_train.run.manifest import Manifest


@contextlib.contextmanager
def writing(advice: str = "Choose another --out.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.filename is None:
            raise
        explained = type(error)(f"cannot write {error.filename}: {error.strerror}. {advice}")
        explained.errno = error.errno
        raise explained from None


@contextlib.contextmanager
def advising(folder: RunFolder) -> Iterator[None]:
    command = folder.resume_command
    try:
        yield
    except OSError:
        mend = f"Nothing that was saved is damaged. Mend that, then run: {command}"
        with writing(mend) if folder.is_started else writing():
            raise
    except FloatingPointError as error:
        raise InputError(
            f"training diverged: {error}. The last good model is kept in {folder.path}. To go on "
            f"from it, start a run with {folder.start_option} and a lower learning_rate"
        ) from None
    except Interrupted as stop:
        where = f" It was in your code{line}." if (line := own_line(stop)) else ""
        raise Interrupted(f"{stop}{where} To go on, run: {command}", stop.number) from None
    except KeyboardInterrupt:
        raise Interrupted(f"Stopped. To go on from the last checkpoint, run: {command}") from None
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise MemoryError(f"{error}. With more memory free, go on with: {command}") from error


@contextlib.contextmanager
def blaming(folder: RunFolder, pins: Pins) -> Iterator[None]:
    """Code that has failed may be mended, though a run takes no other change in it."""
    try:
        yield
    except (AgentError, CodeFailure) as error:
        by_role = {dependency.role: each for dependency, each in pins.items()}
        if isinstance(error, CodeFailure):
            culprit = by_role.get(error.role)
        else:
            opponent = Dependency(OPPONENT, without_notes(error.agent))
            culprit = pins.get(opponent, by_role.get(NETWORK))
            line = own_line(error.__cause__) if error.__cause__ else ""
            error.problem += "" if line in error.problem else line
        way = f"run: {folder.resume_command}"
        if culprit is not None:
            Manifest(folder.path).note_failure(culprit)
            if culprit.is_original and culprit.dependency.spec.startswith(f"{SCRIPT}:"):
                way = "train with resume=True"
        advice = f"To go on from the last checkpoint, mend that and {way}"
        raise InputError(f"{error}. {advice}") from error
