"""Settings for the tests and the doctests alike."""

import os

# Parallel test workers would otherwise each start a thread for every core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")


def pytest_addoption(parser):
    """Add the option under which further sets of versions are tested."""
    parser.addoption("--quick", action="store_true", help="skip simulations, and thin long tests")
