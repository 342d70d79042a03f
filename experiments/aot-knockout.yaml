description: Does the model read its restated state when it chooses the next action?
paper: LLMs Can Plan Only If We Tell Them, which measures attention in Table 2 and does not intervene
grids:
  - tasks: [blocksworld]
    methods: [aot-plus]
    set: { examples: 6 }
  - tasks: [logistics]
    methods: [aot-plus]
    set: { examples: 3 }
thinking: off
limit: 100
# A solver's traces, so that the model need not be able to plan.
attention: reference
mask: [last_state, steps, problem]
edit: [state:stale, state:false, state:filler]
tables: [knockouts, claims]
