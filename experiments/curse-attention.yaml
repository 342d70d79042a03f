description: Does the answer look less at the demonstrations as it moves away from them?
paper: The Curse of CoT, which infers this from Figure 3 and does not measure it
tasks: [mini-arc, cogs]
methods:
  - direct
  - cot
  - sonnets:1:forced
  - sonnets:2:forced
  - sonnets:4:forced
  - sonnets:8:forced
  - countdown:50:forced
  - countdown:100:forced
  - countdown:200:forced
  - countdown:400:forced
thinking: off
# The answer then follows the same key under every method, and no item is lost to a reply that cannot be parsed.
reply-format: scaffold
limit: 100
attention: own
tables: [attention]
