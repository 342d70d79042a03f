description: Does restating states move attention off the solution steps?
paper: LLMs Can Plan Only If We Tell Them, Table 2
thinking: off
# aot against aot-m isolates restating, as does aot-r against aot-plus. The paper compares aot with aot-plus.
# The worked examples are those of aot-main, so the two share their replies.
grids:
  - tasks: [blocksworld]
    methods: [aot, aot-m, aot-r, aot-plus]
    set: { examples: 6 }
  - tasks: [list-programs]
    methods: [aot, aot-m, aot-r, aot-plus]
    set: { examples: 7 }
attention: own
tables: [attention]
