import weakref
from functools import partial
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import beta, norm
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_info, threadpool_limits

from skhomog import LDAStudentTest, MMDTest
from skhomog.datasets import sample_shifted_gaussians
from skhomog.simulation import estimate_level, estimate_power, power_curve

SAMPLER = partial(sample_shifted_gaussians, 16, n_features=1, shift=0.5)


class Probe(BaseEstimator):
    """A test whose p-value is any function of the samples."""

    def __init__(self, pvalue, alpha=0.05, random_state=None):
        self.pvalue = pvalue
        self.alpha = alpha
        self.random_state = random_state

    def test(self, a, b):
        return SimpleNamespace(pvalue=self.pvalue(a, b))


def z_test(a, b):
    return norm.sf((b.mean() - a.mean()) * np.sqrt(len(a) / 2))


def simulate(**arguments):
    return estimate_power(
        MMDTest(n_permutations=99), SAMPLER, n_runs=8, random_state=0, **arguments
    )


def test_power_matches_the_formula_for_a_z_test():
    result = estimate_power(Probe(z_test, alpha=0.1), SAMPLER, n_runs=600, random_state=0)
    low, high = result.interval(0.999)
    assert low < norm.sf(norm.isf(0.1) - 0.5 * 8**0.5) < high
    k = np.sum(result.pvalues <= 0.1)
    assert result.rate == k / 600
    assert_allclose(result.interval(), beta.ppf([0.025, 0.975], [k, k + 1], [601 - k, 600 - k]))


def test_a_pvalue_equal_to_alpha_rejects():
    result = estimate_power(Probe(lambda a, b: 0.05), SAMPLER, n_runs=5)
    assert result.rate == 1
    assert result.interval() == pytest.approx((0.025 ** (1 / 5), 1))


def test_the_level_ignores_the_difference_between_the_samples():
    sampler = partial(SAMPLER, shift=1.0)
    low, high = estimate_level(Probe(z_test), sampler, n_runs=300, random_state=0).interval(0.999)
    assert low < 0.05 < high < 0.2


def test_the_level_deals_out_fixed_frames_and_keeps_their_sizes():
    table, permuted = pd.DataFrame({"id": range(10), "name": list("abcdefghij")}), []
    probe = Probe(lambda a, b: permuted.append((tuple(a["id"]), tuple(b["id"]))) or 1.0)
    estimate_level(probe, lambda random_state: (table[:7], table[7:]), n_runs=5, random_state=0)
    assert len(set(permuted)) == 5
    assert all(len(a) == 7 and sorted(a + b) == list(range(10)) for a, b in permuted)


def test_each_point_of_a_curve_is_an_estimate_of_power():
    arguments = {"n_runs": 40, "random_state": 0}
    curve = power_curve(
        Probe(z_test), SAMPLER, param_name="shift", param_range=iter([1.0, 0.0]), **arguments
    )
    assert curve.param_range == (1.0, 0.0)
    for index, shift in enumerate(curve.param_range):
        point = estimate_power(Probe(z_test), partial(SAMPLER, shift=shift), **arguments)
        assert_array_equal(curve.pvalues[index], point.pvalues)
        assert curve.rate[index] == point.rate
        assert_allclose(np.transpose(curve.interval(0.9))[index], point.interval(0.9))


def test_a_seeded_test_still_draws_afresh_in_each_run_and_is_left_alone():
    test, samples = LDAStudentTest(random_state=7), SAMPLER(random_state=0)
    result = estimate_power(test, lambda random_state: samples, n_runs=5, random_state=0)
    assert len(set(result.pvalues)) == 5
    assert vars(test) == vars(LDAStudentTest(random_state=7))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_results_do_not_depend_on_the_backend(backend):
    with joblib.parallel_config(backend=backend):
        shared = simulate(n_jobs=2)
    assert_array_equal(shared.pvalues, simulate().pvalues)


def test_results_do_not_depend_on_the_batches():
    few, many = (
        estimate_power(Probe(z_test), SAMPLER, n_runs=n_runs, random_state=0) for n_runs in (20, 70)
    )
    assert_array_equal(few.pvalues, many.pvalues[:20])


@pytest.mark.simulation
def test_dask_worker_processes_give_the_same_results(tmp_path):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = simulate(progress=True)
        n_tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
        with pytest.raises(RuntimeError, match="Run 0 failed with seed"):
            estimate_power(MMDTest(bandwidth=0), SAMPLER, n_runs=1)
    assert sum(n_tasks.values()) == 8
    assert_array_equal(remote.pvalues, simulate().pvalues)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_run_has_one_thread_and_the_callers_limits_come_back(n_jobs):
    def thread_counts():
        return [pool["num_threads"] for pool in threadpool_info()]

    probe = Probe(lambda a, b: 1 / max(*thread_counts(), joblib.effective_n_jobs(4)))
    with threadpool_limits(2), joblib.parallel_config(backend="threading"):
        before = thread_counts()
        assert_array_equal(estimate_power(probe, SAMPLER, n_runs=4, n_jobs=n_jobs).pvalues, 1)
        assert thread_counts() == before


def test_no_run_outlives_its_pvalue():
    seen = []

    def count_live_samples(a, b):
        seen.append(weakref.ref(b))
        return 1 / sum(sample() is not None for sample in seen)

    assert_array_equal(estimate_power(Probe(count_live_samples), SAMPLER, n_runs=70).pvalues, 1)


def test_a_failing_run_can_be_repeated_from_its_message():
    drawn = []

    def fail_fourth(a, b):
        drawn.append(a)
        return 0.5 / (4 - len(drawn))

    with pytest.raises(RuntimeError, match=r"Run 3 failed with seed \d+\. ZeroDivision") as caught:
        estimate_power(Probe(fail_fourth), SAMPLER, n_runs=70)
    seed = int(str(caught.value).split()[5].rstrip("."))
    assert_array_equal(SAMPLER(random_state=np.random.default_rng(seed))[0], drawn[-1])
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_nan_is_a_failure_that_names_the_point():
    with pytest.raises(RuntimeError, match=r"Run 0 at shift=2 .* returned nan"):
        power_curve(Probe(lambda a, b: np.nan), SAMPLER, param_name="shift", param_range=[2])


def test_progress_shows_only_when_asked(capsys):
    simulate()
    assert not capsys.readouterr().err
    simulate(progress=True)
    assert "8/8" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"test": MMDTest}, TypeError, "an instance of a two-sample test"),
        ({"test": MMDTest(alpha=5)}, ValueError, "alpha must be"),
        ({"sampler": SAMPLER()}, TypeError, "functools.partial"),
        ({"n_runs": 0}, ValueError, "n_runs must be"),
        ({"param_range": []}, ValueError, "at least one value"),
        ({"param_range": 5}, ValueError, "at least one value"),
        ({"param_name": "random_state"}, ValueError, "other than random_state"),
    ],
)
def test_bad_arguments(arguments, error, message):
    good = {"test": MMDTest(), "sampler": SAMPLER, "param_name": "shift", "param_range": [1]}
    with pytest.raises(error, match=message):
        power_curve(**good | arguments)
