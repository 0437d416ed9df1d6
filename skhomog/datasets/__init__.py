"""Draw pairs of samples whose difference is known."""

from skhomog.datasets._blob import sample_blob
from skhomog.datasets._gaussians import sample_shifted_gaussians, sample_truncated_gaussians

__all__ = ["sample_blob", "sample_shifted_gaussians", "sample_truncated_gaussians"]
