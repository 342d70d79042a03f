"""Writes the log-probabilities that the engine's `score` segments are tested against, with transformers in float32.

    python scripts/score-reference.py HuggingFaceTB/SmolLM2-135M-Instruct > tests/fixtures/scores-smollm2-135m.json
"""

import json
import sys

import torch
import transformers

RULE = (
    "Input1: [4, 9, 2] Output1: [2]\nInput2: [7, 1] Output2: [1]\nInput3: [5, 5, 8, 3] Output3: [3]\n"
    'Input: [6, 0, 4]\nReply as {"answer": ...}'
)
COUNTDOWN = str(list(range(20, 0, -1)))

# The prompt, the text forced into the reply, the lead and the scored text. Each is tokenised on its own.
CASES = [
    ("What is the capital of France?", "", "The capital of France is", " Paris"),
    ("What is the capital of France?", "", "", "Paris"),
    (RULE, "", '{"answer": "', "[4]"),
    (RULE, '{"countdown": "' + COUNTDOWN + '", ', '"answer": "', "[4]"),
    ("Count down from 20.", "", "", COUNTDOWN),
    ("Say hello in Japanese.", "Here: ", "«", "こんにちは 👋"),
]

tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(sys.argv[1])
model = transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], dtype=torch.float32, attn_implementation="eager")


def encode(text):
    return tokenizer(text, add_special_tokens=False).input_ids


def score(prompt, forced, lead, text):
    messages = [{"role": "user", "content": prompt}]
    rendered = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    context, targets = encode(rendered) + encode(forced) + encode(lead), encode(text)
    with torch.no_grad():
        logits = model(torch.tensor([context + targets])).logits[0, len(context) - 1 : -1]
    logprob = logits.double().log_softmax(-1)[range(len(targets)), targets].sum().item()
    return dict(prompt=prompt, forced=forced, lead=lead, text=text, tokens=len(targets), logprob=round(logprob, 5))


cases = [score(*case) for case in CASES]
print(json.dumps({"transformers": transformers.__version__, "cases": cases}, indent=2, ensure_ascii=False))
