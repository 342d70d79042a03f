description: Does restating states move attention off the solution steps?
paper: LLMs Can Plan Only If We Tell Them, Table 2
tasks: [blocksworld, list-programs]
# aot against aot-m isolates restating, as does aot-r against aot-plus. The paper compares aot with aot-plus.
methods: [aot, aot-m, aot-r, aot-plus]
attention: own
tables: [attention]
