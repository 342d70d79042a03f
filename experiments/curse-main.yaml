description: Direct answers against CoT, ReAct and Tree of Thoughts on the nine pattern tasks
paper: The Curse of CoT, Figure 2 and Tables 7–15
notice: >
  The paper's gap between direct and cot, 5 points, is hard to establish, since guessed and cut-off answers could explain
  part of it. In simulation, a run on every item does so about seven times in ten, and less often under --until settled. It
  nearly always establishes the larger gaps of react and tot. A smaller sample can show only a larger gap.
thinking: off # none of the paper's models in this experiment thought
tasks:
  - arc-agi
  - mini-arc
  - 1d-arc
  - scan
  - miniscan
  - cogs
  - salt
  - list-functions
  - raven
  - raven-as-released # 43% of its items are corrupt, so it stays out of the averages
methods: [direct, cot, react, tot]
tables: [matrix, summary]
