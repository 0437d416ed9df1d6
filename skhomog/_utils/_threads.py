"""Share out the pieces of a large table among threads."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_MIN_PIECES = 8  # Fewer take too little time to repay starting threads.
_MAX_THREADS = 8  # by default. More would queue for the GIL between their calls to NumPy.
# BLAS's limit belongs to the process. Two callers at once would each restore the other's.
_ONE_LIMIT_AT_A_TIME = threading.Lock()
# scikit-learn's models swap the warning filters. Two at once would leave them changed.
ONE_MODEL_AT_A_TIME = threading.RLock()


@cache
def thread_pools() -> ThreadpoolController:
    """Search the loaded libraries once, since that takes longer than a small fit."""
    return ThreadpoolController()


def map_in_threads(
    work: Callable[[T], R], pieces: Sequence[T], n_jobs: int | None = None
) -> list[R]:
    """Work on each piece, by default in as many threads as BLAS may use.

    They replace BLAS's own, which gain little on small matrices and would compete with them. So
    whatever limits BLAS, such as ``OMP_NUM_THREADS`` or a joblib worker, limits these too.
    """
    if len(pieces) >= _MIN_PIECES:
        with _ONE_LIMIT_AT_A_TIME:
            blas = thread_pools().select(user_api="blas")
            allowed = max((library["num_threads"] for library in blas.info()), default=1)
            count = min(allowed, _MAX_THREADS) if n_jobs is None else effective_n_jobs(n_jobs)
            if max(count, allowed) > 1:
                with blas.limit(limits=1), ThreadPoolExecutor(count) as threads:
                    return list(threads.map(work, pieces))
    return list(map(work, pieces))
