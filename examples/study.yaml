# Run it with: cotlab reproduce examples/study.yaml
description: Does chain of thought help on short word problems, however it is asked for?
models: [smollm2-360m]
tasks: [easy-sums]
limit: 20
max-tokens: 160
baseline: direct
arms:
  direct: { method: direct }
  # The shipped sentence and one paraphrase, pooled in one row
  cot: { method: cot, wordings: 2 }
  equations: { method: cot, instruction: Write one short equation for each step. }
  sampled: { method: cot, temperature: 0.7, repeats: 2 }
  # A method of one's own, beside this file
  read-twice: { method: ./read-twice.mjs }
