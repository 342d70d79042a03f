"""Scores cotlab's GSM8K replies with the filters and the metric of lm-eval's own gsm8k task, and lists disagreements.

    cotlab export --task gsm8k | python3 scripts/lm-eval-filters.py

Both read the same replies, so a difference is one of reading and not of prompts. Needs `pip install lm-eval`.
"""
import json
import sys
from collections import Counter, defaultdict
from importlib.resources import files

import yaml
from lm_eval.api.metrics import exact_match_hf_evaluate
from lm_eval.filters.extraction import RegexFilter

task = yaml.safe_load((files("lm_eval") / "tasks/gsm8k/gsm8k.yaml").read_text())
[metric] = task["metric_list"]
options = {name: metric[name] for name in ("regexes_to_ignore", "ignore_case", "ignore_punctuation")}
filters = {
    one["name"]: RegexFilter(**{name: value for name, value in one["filter"][0].items() if name != "function"})
    for one in task["filter_list"]
}

counts = defaultdict(Counter)
for row in map(json.loads, sys.stdin):
    count = counts[row["method"], row["variant"]]
    right = row["outcome"] == "correct"
    count.update({"items": 1, row["outcome"]: 1, "asked again": int(bool(row["extracted"]))})
    count["correct, strict"] += right and bool(row["strict"])
    for name, regex in filters.items():
        [[answer]] = regex.apply([[row["reply"] or ""]], [{}])
        match = exact_match_hf_evaluate([answer], [row["expected"]], **options)["exact_match"] == 1
        count[f"lm-eval {name}"] += int(match)
        # Its strict filter wants a "#### 18" line, which cotlab's prompt does not ask for.
        if name == "flexible-extract" and match != right:
            print(f"{row['method']} {row['item']}: expected {row['expected']}, cotlab {row['answer']}, lm-eval {answer}")
            print(f"  ...{(row['reply'] or '')[-160:]!r}")

for (method, variant), count in counts.items():
    print(method, variant, dict(count))
