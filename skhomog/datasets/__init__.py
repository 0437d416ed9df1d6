"""Draw pairs of samples whose difference is known."""

from skhomog.datasets._samplers import (
    sample_blob,
    sample_shifted_gaussians,
    sample_truncated_gaussians,
)

__all__ = ["sample_blob", "sample_shifted_gaussians", "sample_truncated_gaussians"]
