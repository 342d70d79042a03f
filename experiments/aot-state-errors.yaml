description: Does restating states cut the errors in a search as it goes deeper?
paper: LLMs Can Plan Only If We Tell Them, Figure 4
thinking: off # none of the paper's models thought
grids:
  - tasks: [logistics]
    # The paper compares aot with aot-plus. Only aot against aot-m, or aot-r against aot-plus, isolates restating.
    methods: [cot, aot, aot-m, aot-r, aot-plus, aot-plus-appendix]
    set: { examples: 3 } # as in Appendix B, and in aot-main, whose replies are reused
tables: [state-errors]
