"""Say which step of a job is running, and which files an error is about."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from typing import Any

from tqdm import tqdm

_TICK = 0.5  # seconds between redraws, and before the first, so that quick steps show nothing


@contextmanager
def step(action: str, files: Any) -> Iterator[None]:
    """Name the files in any error, and show on a terminal how long the step has taken."""
    is_done, line = Event(), f"{action} {files}"
    progress = tqdm(
        desc=line, bar_format="{desc} [{elapsed}]", leave=False, disable=None, delay=_TICK
    )

    def tick() -> None:
        while not is_done.wait(_TICK):
            progress.update()

    with progress, ThreadPoolExecutor(1) as clock:
        clock.submit(tick)
        try:
            yield
        except Exception as error:
            error.add_note(str(files))
            raise
        finally:
            is_done.set()
