"""Keep a monitor in one file, which neither a kill nor a second job can spoil."""

import os
import pickle
import shutil
from pathlib import Path

from filelock import FileLock

from skhomog.monitor import DriftMonitor


def lock_state(path: Path) -> FileLock:
    """Return the lock that makes jobs take turns. The system frees it if its holder dies."""
    path = path.resolve()
    return FileLock(path.with_name(f"{path.name}.lock"))


def load_monitor(path: Path) -> DriftMonitor:
    """Open a state file."""
    stored = path.read_bytes()
    try:
        monitor = pickle.loads(stored)
    except Exception as error:  # Foreign bytes can fail in nearly any way.
        raise ValueError(f"It does not open as a monitor's state: {error}") from error
    if not isinstance(monitor, DriftMonitor):
        raise ValueError("It holds no monitor. Make one with 'skhomog monitor start'.")
    return monitor


def store_monitor(monitor: DriftMonitor, path: Path) -> None:
    """Replace a state file in one step, and return once that is on the disk. Hold its lock."""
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
