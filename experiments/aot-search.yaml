description: Random search traces against guided ones, on the Game of 24, crosswords and creative writing
paper: LLMs Can Plan Only If We Tell Them, Table 1
thinking: off # none of the paper's models thought
tasks: [game24, crosswords, writing]
methods: [cot-sc, tot-search, aot, aot-r]
tables: [accuracy, tokens, published]
