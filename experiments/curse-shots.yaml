description: The gap between direct answers and CoT as demonstrations are added
paper: The Curse of CoT, Figure 1b
notice: >
  This needs every item. In simulation, a gap that grows by 6 points from 3 demonstrations to 15 then gets a verdict about
  four times in five.
thinking: off # none of the paper's models in this experiment thought
tasks: [cogs, list-functions]
methods: [direct, cot]
# Each set of demonstrations contains the smaller ones. 4 and 14 are there because the ends tell most about a slope.
shots: [3, 4, 6, 9, 12, 14, 15]
tables: [shots]
