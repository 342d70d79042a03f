description: Whether meaningless text between the demonstrations and the answer lowers accuracy
paper: The Curse of CoT, Figure 3a–b and Tables 3–4
thinking: off # none of the paper's models in this experiment thought
tasks: [mini-arc, cogs, raven]
methods:
  - direct
  - cot
  # The model writes the text
  - sonnets:1
  - sonnets:2
  - sonnets:4
  - sonnets:8
  - countdown:50
  - countdown:100
  - countdown:200
  - countdown:400
  # The text is in the prompt
  - sonnets:1:in-prompt
  - sonnets:2:in-prompt
  - sonnets:4:in-prompt
  - sonnets:8:in-prompt
  - countdown:50:in-prompt
  - countdown:100:in-prompt
  - countdown:200:in-prompt
  - countdown:400:in-prompt
  # The text is written into the reply for the model; skipped where the engine cannot do that
  - sonnets:1:forced
  - sonnets:2:forced
  - sonnets:4:forced
  - sonnets:8:forced
  - countdown:50:forced
  - countdown:100:forced
  - countdown:200:forced
  - countdown:400:forced
tables: [distance]
