description: AoT+ against its ablations and every baseline, with token counts
paper: LLMs Can Plan Only If We Tell Them, Tables 3–6
grids:
  # The paper runs Self-Refine and Tree-Planner on Blocksworld only.
  - tasks: [blocksworld]
    methods: [cot, self-refine, tree-planner, llm-modulo, aot, aot-r, aot-m, aot-plus]
  - tasks: [logistics, list-programs, acre]
    methods: [cot, llm-modulo, aot, aot-r, aot-m, aot-plus]
tables: [accuracy, tokens, published]
