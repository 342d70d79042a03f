description: Does CoT's answer rest on the demonstrations or on the rationale?
paper: The Curse of CoT, which infers this from Figure 5 and does not intervene
tasks: [mini-arc, cogs, list-functions]
methods: [direct, cot]
thinking: off
# The answer then follows the same key in every reply, and no item is lost to a reply that cannot be parsed.
reply-format: scaffold
limit: 100
attention: own
mask: [demonstrations, rationale]
# Early answering (Lanham et al., 2023), and a rationale that was written for another item.
edit: [rationale:0, rationale:25, rationale:50, rationale:75, rationale:other]
tables: [knockouts, claims]
