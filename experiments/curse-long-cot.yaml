description: Accuracy and token cost of models that think against models that do not; give --model for each
paper: The Curse of CoT, Table 2
notice: >
  The claim that long CoT gains nothing must hold on each task, and mini-arc's 149 items are too few for that: with the
  paper's figures it holds in about one simulated run in ten. `cotlab report --task cogs,raven` rules on the other two,
  which are large enough. The claim also needs a run of the same model with --thinking off.
tasks: [mini-arc, cogs, raven]
methods: [direct] # a thinking model thinks first, and its thinking counts towards the cost
tables: [cost]
