"""Write delong.json: generated scores, and what R's pROC says of them. It needs Rscript."""

import json
import subprocess
from pathlib import Path

import numpy as np

R_CODE = """
rows <- read.csv(file("stdin"))
curves <- lapply(rows[-1], function(x) pROC::roc(rows$y, x, levels = 0:1, direction = "<"))
test <- pROC::roc.test(curves$a, curves$b, method = "delong", paired = TRUE)
cat(sprintf("%.17g", c(test$estimate, test$statistic, test$p.value, test$conf.int)))
"""
KEYS = "auc_a", "auc_b", "statistic", "pvalue", "low", "high"

if __name__ == "__main__":
    rng, cases = np.random.default_rng(0), []
    for n_rows, n_positive, strength, scale in [
        (60, 30, 1.0, 100),
        (120, 15, 1.5, 100),
        (200, 150, 0.5, 1),
        (80, 40, 3.0, 2),
        (150, 60, -0.5, 0.5),
    ]:
        y = rng.permutation(n_rows) < n_positive
        shared, own_a, own_b = rng.normal(size=(3, n_rows))
        a, b = strength * y + shared + own_a / 2, strength * y / 2 + shared + own_b
        columns = np.rint([y, scale * a, scale * b]).astype(int)
        text = "y,a,b\n" + "".join("{},{},{}\n".format(*row) for row in columns.T)
        output = subprocess.check_output(["Rscript", "-e", R_CODE], input=text, text=True)
        figures = dict(zip(KEYS, map(float, output.split()), strict=True))
        cases.append(dict(zip("yab", columns.tolist(), strict=True)) | figures)
    Path(__file__).with_name("delong.json").write_text(
        json.dumps(cases, separators=(",", ":")) + "\n"
    )
