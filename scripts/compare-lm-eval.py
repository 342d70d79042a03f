"""Runs lm-eval's zero-shot CoT task on the GSM8K items of a cotlab run, and has each tool read the other's replies too.

    cotlab export --task gsm8k --method cot | python3 scripts/compare-lm-eval.py TEST.jsonl SERVER MAX_TOKENS > theirs.jsonl

TEST.jsonl is GSM8K's test file, and SERVER serves the same weights, as in http://localhost:8080/v1. lm-eval's replies go
to stdout, in the form that `cotlab grade` takes. The table on stderr tells a difference of prompts from one of reading.
Needs `pip install lm-eval[api]` and `npm run build`.
"""
import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import yaml
from lm_eval import simple_evaluate
from lm_eval.api.metrics import exact_match_hf_evaluate
from lm_eval.filters.extraction import RegexFilter

test_file, server, max_tokens = sys.argv[1:]
task = yaml.safe_load((files("lm_eval") / "tasks/gsm8k/gsm8k-cot-zeroshot.yaml").read_text())
[metric] = task["metric_list"]
OPTIONS = {name: metric[name] for name in ("regexes_to_ignore", "ignore_case", "ignore_punctuation")}
FILTERS = {
    one["name"]: RegexFilter(**{name: value for name, value in one["filter"][0].items() if name != "function"})
    for one in task["filter_list"]
}


def run_lm_eval(items):
    data = {"dataset_path": "json", "dataset_name": None, "dataset_kwargs": {"data_files": {"test": test_file}}}
    results = simple_evaluate(
        model="local-chat-completions",
        model_args={"base_url": f"{server}/chat/completions", "model": "served", "num_concurrent": 16, "timeout": 3600},
        tasks=[{**task, **data, "training_split": None, "fewshot_split": None}],
        samples={task["task"]: items},
        apply_chat_template=True,
        gen_kwargs={"max_gen_toks": int(max_tokens)},
    )
    print("lm-eval reports", results["results"], file=sys.stderr)
    replies = {sample["doc"]["question"]: sample["resps"][0][0] for sample in results["samples"][task["task"]]}
    questions = [json.loads(line)["question"] for line in Path(test_file).read_text().split("\n") if line]
    return [{"item": item, "reply": replies[questions[item]]} for item in items]


def grade(rows):
    """From the text alone: lm-eval does not say which of its replies were cut off, and never asks again for an answer."""
    lines = "".join(json.dumps({"item": row["item"], "reply": row["reply"] or ""}) + "\n" for row in rows)
    command = ["node", Path(__file__).parent.parent / "dist/cli/main.js", "grade", "--task", "gsm8k", "-"]
    graded = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [{**row, **json.loads(line)} for row, line in zip(rows, graded.split("\n"))]


def compare(name, rows):
    counts = {"items": len(rows), "cotlab": sum(row["outcome"] == "correct" for row in rows)}
    for filter_name, regex in FILTERS.items():
        counts[filter_name] = 0
        for row in rows:
            [[answer]] = regex.apply([[row["reply"] or ""]], [{}])
            expected = expected_of[row["item"]]
            right = bool(exact_match_hf_evaluate([answer], [expected], **OPTIONS)["exact_match"] == 1)
            counts[filter_name] += right
            if filter_name == "flexible-extract" and right != (row["outcome"] == "correct"):
                found = f"expected {expected}, cotlab {row['answer']}, lm-eval {answer}"
                print(f"  item {row['item']}: {found}: ...{row['reply'][-160:]!r}", file=sys.stderr)
    print(f"{name} replies, right by each reader: {counts}", file=sys.stderr)


ours = sorted(map(json.loads, sys.stdin), key=lambda row: row["item"])
expected_of = {row["item"]: row["expected"] for row in ours}
if len(expected_of) < len(ours):
    sys.exit("The export has an item more than once. Export one model, method and variant.")
theirs = run_lm_eval(list(expected_of))
print(*map(json.dumps, theirs), sep="\n", flush=True)
compare("cotlab's", grade(ours))
compare("lm-eval's", grade(theirs))
