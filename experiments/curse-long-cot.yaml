description: Accuracy and token cost of models that think against models that do not; give --model for each
paper: The Curse of CoT, Table 2
tasks: [mini-arc, cogs, raven]
methods: [direct] # a thinking model thinks first, and its thinking counts towards the cost
tables: [cost]
