"""Prints the figures that comparisons.spec.ts holds epm to. It needs scipy."""

import json

from scipy import stats

BASE = [0.701, 0.713, 0.722, 0.695, 0.709]
ARMS = {
    "clear": [0.751, 0.748, 0.769, 0.739, 0.762],
    "noisy": [0.655, 0.790, 0.731, 0.702, 0.768],
    "worse": [0.688, 0.690, 0.704, 0.671, 0.694],
}

figures = {}
for name, values in ARMS.items():
    tests = {"welch": stats.ttest_ind(values, BASE, equal_var=False), "paired": stats.ttest_rel(values, BASE)}
    figures[name] = {test: [found.pvalue, *found.confidence_interval()] for test, found in tests.items()}
print(json.dumps({"base": BASE, "arms": ARMS, "figures": figures}))
