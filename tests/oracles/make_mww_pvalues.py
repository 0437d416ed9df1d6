"""Work out the p-values of mww_pvalues.json afresh, by counting in whole numbers.

It keeps the file's cases, shares no code with skhomog, and takes about a minute.
"""

import json
from collections import Counter
from functools import cache
from math import comb
from pathlib import Path

import numpy as np

PATH = Path(__file__).with_name("mww_pvalues.json")


@cache
def untied_counts(n, m):
    """Count the orders with each U, which are the Gaussian binomial's coefficients."""
    counts = np.zeros(n * m + 1, dtype=object)
    counts[0] = 1
    for k in range(1, n + 1):  # Multiply by (1 - q^(m + k)) / (1 - q^k).
        part = counts[: k * m + 1]
        part[m + k :] = part[m + k :] - part[: max(len(part) - m - k, 0)]
        for start in range(k):
            part[start::k] = part[start::k].cumsum()
    return counts


def untied_pvalue(n, m, u):
    return untied_counts(n, m)[u:].sum() / comb(n + m, n)


def tied_pvalue(x_counts, y_counts):
    """Deal each level's rows in every way, and keep the sum of x's doubled mid-ranks."""
    n, ways, n_below, observed = sum(x_counts), Counter({(0, 0): 1}), 0, 0
    n_rows = n + sum(y_counts)
    for in_x, in_y in zip(x_counts, y_counts, strict=True):
        size = in_x + in_y
        rank, n_above = 2 * n_below + size + 1, n_rows - n_below - size
        earlier, ways = ways, Counter()
        for (taken, total), count in earlier.items():
            for k in range(max(n - taken - n_above, 0), min(size, n - taken) + 1):
                ways[taken + k, total + k * rank] += count * comb(size, k)
        n_below, observed = n_below + size, observed + in_x * rank
    return sum(count for (_, total), count in ways.items() if total >= observed) / comb(n_rows, n)


if __name__ == "__main__":
    reference = json.loads(PATH.read_text())
    sections = [f'"about": {json.dumps(reference["about"])}']
    for name, pvalue_of in ("untied", untied_pvalue), ("tied", tied_pvalue):
        cases = ({k: x for k, x in case.items() if k != "pvalue"} for case in reference[name])
        lines = (f"  {json.dumps(case | {'pvalue': pvalue_of(**case)})}" for case in cases)
        sections.append(f'"{name}": [\n' + ",\n".join(lines) + "]")
    PATH.write_text("{" + ",\n".join(sections) + "}\n")
