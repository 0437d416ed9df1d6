"""Print the power of AdaptiveTest on the paper's Example 3, on its training and test rows."""

from functools import partial

from skhomog import AdaptiveTest, estimate_power
from skhomog.datasets import sample_truncated_gaussians

if __name__ == "__main__":
    for n_rows, printed in ((3000, 0.75), (5000, 0.98)):
        sampler = partial(sample_truncated_gaussians, n_rows // 2, example=3)
        result = estimate_power(AdaptiveTest(), sampler, n_runs=150, random_state=0)
        low, high = result.interval()
        print(f"{n_rows} rows: {result.rate:.0%} ({low:.0%} to {high:.0%}); printed {printed:.0%}")
