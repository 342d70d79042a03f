description: Inferring a rule against applying it, and what CoT's successes rest on
paper: The Curse of CoT, Figures 4–6 and Tables 5–6
thinking: off # none of the paper's models in this experiment thought
grids:
  - tasks: [list-functions, miniscan]
    methods: [direct, cot, infer, execute, infer-execute, infer-execute-demos]
  # How far the judge of MiniSCAN's rules can be trusted
  - tasks: [judge-check]
    methods: [judge]
tables: [stages]
