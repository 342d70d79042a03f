"""Times lm-eval's transformers backend on the prompts of a job file, and prints one line of JSON."""

import json
import sys
import time

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

with open(sys.argv[1], encoding="utf-8") as file:
    job = json.load(file)

torch.set_num_threads(job["threads"])
accelerator = torch.accelerator.current_accelerator(check_available=True) if job["gpu"] else None
model = HFLM(
    pretrained=job["model"],
    dtype=job["dtype"],
    batch_size=job["batch"],
    device=accelerator.type if accelerator else "cpu",
)
contexts = [model.apply_chat_template(messages) for messages in job["prompts"]]
settings = {"until": [], "max_gen_toks": job["maxTokens"], "do_sample": False}
requests = [Instance("generate_until", {}, (context, settings), index) for index, context in enumerate(contexts)]

start = time.perf_counter()
replies = model.generate_until(requests, disable_tqdm=True)
seconds = time.perf_counter() - start

# lm-eval returns text, so a reply is tokenised again, and one that ended by itself gets its end-of-turn token back.
lengths = [len(model.tok_encode(reply, add_special_tokens=False)) for reply in replies]
print(
    json.dumps(
        {
            "seconds": seconds,
            "evaluated": sum(len(model.tok_encode(context)) for context in contexts),
            "generated": sum(min(length + 1, job["maxTokens"]) for length in lengths),
        }
    )
)
