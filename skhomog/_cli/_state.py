"""Keep a monitor in one file, which neither a kill nor a second job can spoil."""

import os
import pickle
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from skhomog._cli._progress import step
from skhomog.monitor import DriftMonitor


def load_monitor(path: Path) -> DriftMonitor:
    """Open a state file."""
    with step("Opening", path):
        stored = path.read_bytes()
        try:
            monitor = pickle.loads(stored)
        except Exception as error:  # Foreign bytes can fail in nearly any way.
            raise ValueError(f"It does not open as a monitor's state: {error}") from error
        if not isinstance(monitor, DriftMonitor):
            raise ValueError("It holds no monitor. Make one with 'skhomog monitor start'.")
    return monitor


def create_monitor(monitor: DriftMonitor, path: Path) -> None:
    """Store a monitor in a new file."""
    path.parent.stat()  # A mistyped folder must not be made for the lock.
    with _lock(path), step("Storing", path):
        if path.exists():
            raise ValueError("It exists already. Delete it, with its history, or choose another.")
        _store(monitor, path)


@contextmanager
def changing_monitor(path: Path) -> Iterator[DriftMonitor]:
    """Lend out the stored monitor, and store it again unless that fails. Other jobs wait."""
    path.stat()  # A mistyped name must leave no lock behind.
    with _lock(path):
        yield (monitor := load_monitor(path))
        with step("Storing", path):
            _store(monitor, path)


def _lock(path: Path) -> Any:
    """Wait for the lock that makes jobs take turns. The system frees it if its holder dies."""
    with step("Waiting for", path):
        return FileLock(f"{path.resolve()}.lock").acquire()


def _store(monitor: DriftMonitor, path: Path) -> None:
    """Replace a state file in one step, and return once that is on the disk."""
    path = path.resolve()
    draft = path.with_name(f"{path.name}.tmp")
    with draft.open("wb") as file:
        if path.exists():
            shutil.copymode(path, draft)
        pickle.dump(monitor, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    if os.name == "posix":  # The new name is in the folder, which is written apart.
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)
