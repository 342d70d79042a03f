description: The model's own rationale, moved in front of the demonstrations
paper: The Curse of CoT, Figure 3c
tasks: [mini-arc, cogs]
methods: [direct, cot, frontload]
tables: [frontload]
