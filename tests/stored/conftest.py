import pytest


@pytest.fixture
def assert_holds():
    """Later versions may add keys, and may not drop or change one."""

    def check(new, old):
        if isinstance(old, dict):
            for key, value in old.items():
                check(new[key], value)
        elif isinstance(old, list):
            for pair in zip(new, old, strict=True):
                check(*pair)
        elif isinstance(old, float):
            assert new == pytest.approx(old, rel=1e-6, abs=1e-12)
        else:
            assert new == old

    return check
