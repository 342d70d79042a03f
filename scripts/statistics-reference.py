"""Reference values for tests/analysis/statistics.test.ts, from SciPy and statsmodels.

    python scripts/statistics-reference.py > tests/fixtures/statistics-reference.json
"""
import json

import numpy as np
import scipy
import statsmodels
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

random = np.random.default_rng(7)
PAIRS = [(0, 0, 20), (0, 6, 20), (1, 0, 20), (20, 0, 20), (0, 1, 1), (3, 9, 40), (5, 5, 10), (41, 88, 1000), (300, 700, 1259)]


def tango(wins, losses, n):
    """Inverts the score test, finding the constrained estimate numerically and not by Tango's formula."""

    def excess(delta):
        def minus_log_likelihood(q):
            chances = np.maximum([q + delta, q, 1 - 2 * q - delta], 1e-300)
            return -np.dot([wins, losses, n - wins - losses], np.log(chances))

        bounds = (max(0, -delta), (1 - delta) / 2)
        q = optimize.minimize_scalar(minus_log_likelihood, bounds=bounds, options={"xatol": 1e-13}).x
        return (wins - losses - n * delta) ** 2 - stats.chi2.ppf(0.95, 1) * n * (2 * q + delta * (1 - delta))

    middle, edge = (wins - losses) / n, 1 - 1e-7
    return [float(side) if middle == side else optimize.brentq(excess, middle + side * 1e-7, side * edge) for side in (-1, 1)]


def sign_flip(clusters):
    totals = np.array([sum(cluster) for cluster in clusters], dtype=float)
    return stats.permutation_test((totals,), np.sum, permutation_type="samples", n_resamples=np.inf).pvalue


def student(clusters):
    """With clusters of one size, the jackknife is Student's interval on their means."""
    return list(stats.ttest_1samp([np.mean(cluster) for cluster in clusters], 0).confidence_interval())


whole = [[random.choice([-1, 0, 1], random.integers(1, 7), p=[0.15, 0.4, 0.45]).tolist() for _ in range(count)] for count in (4, 9, 14)]
real = [random.normal(0.3, 1, (count, size)).round(3).tolist() for count, size in ((5, 1), (14, 1), (12, 4))]
p_values = [0.01, 0.04, 0.03, 0.005, 1.0, 0.04, 0.2, 1e-9]

print(json.dumps({
    "versions": {"scipy": scipy.__version__, "statsmodels": statsmodels.__version__},
    "wilson": [
        {"correct": k, "n": n, "interval": proportion_confint(k, n, method="wilson")}
        for k, n in [(0, 1), (0, 20), (1, 20), (10, 20), (20, 20), (15, 149), (470, 1250)]
    ],
    "paired": [
        {"wins": w, "losses": l, "n": n, "p": mcnemar([[n - w - l, w], [l, 0]], exact=True).pvalue, "interval": tango(w, l, n)}
        for w, l, n in PAIRS
    ],
    "holm": {"p": p_values, "adjusted": multipletests(p_values, method="holm")[1].tolist()},
    "whole": [{"clusters": clusters, "p": sign_flip(clusters)} for clusters in whole],
    "real": [{"clusters": clusters, "p": sign_flip(clusters), "interval": student(clusters)} for clusters in real],
}))
