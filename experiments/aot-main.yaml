description: AoT+ against its ablations and every baseline, with token counts
paper: LLMs Can Plan Only If We Tell Them, Tables 3–6
notice: >
  These tasks are too small to show that random traces cost nothing. In simulation that takes about 2,500 items of each, even
  if they change nothing at all. The tasks can show that random traces cost a lot, and suffice for the paper's other claims.
thinking: off # none of the paper's models thought
# The numbers of worked examples are those of Appendix B. cot-sc is CoT at a higher token cost.
grids:
  # The paper runs Self-Refine and Tree-Planner, both five-shot, on Blocksworld only.
  - tasks: [blocksworld]
    methods: [cot, cot-sc, self-refine, tree-planner, llm-modulo, aot, aot-r, aot-m, aot-plus, aot-plus-appendix]
    set: { examples: 6 }
  - tasks: [logistics, acre]
    methods: [cot, cot-sc, llm-modulo, aot, aot-r, aot-m, aot-plus, aot-plus-appendix]
    set: { examples: 3 }
  - tasks: [list-programs]
    methods: [cot, cot-sc, llm-modulo, aot, aot-r, aot-m, aot-plus, aot-plus-appendix]
    set: { examples: 7 }
tables: [matrix, summary]
