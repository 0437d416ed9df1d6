import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from skhomog import AdaptiveTest
from skhomog._utils import map_in_threads


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_threads_replace_those_of_blas_and_give_them_back():
    with threadpool_limits(2):
        assert map_in_threads(blas_threads, range(8)) == [{1}] * 8
        assert blas_threads() == {2}


def test_callers_in_several_threads_leave_blas_as_it_was():
    # No limit is held here: threadpoolctl would then ignore those of other threads.
    before = blas_threads()
    with ThreadPoolExecutor(3) as callers:
        seen = list(callers.map(lambda _: map_in_threads(blas_threads, range(8)), range(6)))
    assert seen == [[{1}] * 8] * 6
    assert blas_threads() == before


def test_a_limit_on_blas_keeps_the_work_in_the_callers_thread():
    with threadpool_limits(1):
        idents = map_in_threads(lambda _: threading.get_ident(), range(20))
    assert set(idents) == {threading.get_ident()}


def test_an_error_in_a_thread_reaches_the_caller_and_frees_the_limit():
    with threadpool_limits(2):
        before = blas_threads()
        with pytest.raises(ZeroDivisionError):
            map_in_threads(lambda x: 1 / x, range(8))
        assert blas_threads() == before
        assert map_in_threads(str, range(8)) == list("01234567")


def test_the_number_of_threads_does_not_change_a_result(rng):
    a, b = rng.normal(size=(2, 20_000, 3))
    b = np.round(b, 2)
    results = [AdaptiveTest(n_jobs=n, random_state=0).test(a, b) for n in (None, 1, 3)]
    assert results[0] == results[1] == results[2]
