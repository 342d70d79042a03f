description: The model's own rationale, moved in front of the demonstrations
paper: The Curse of CoT, Figure 3c
thinking: off # none of the paper's models in this experiment thought
tasks: [mini-arc, cogs, raven]
# The paper runs frontload. The next has no answer left in it, and the last is its control: another item's rationale.
methods: [direct, cot, frontload, frontload-redacted, frontload-control]
tables: [frontload]
