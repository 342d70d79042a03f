# For each template: the sentence (a regular expression) that an arm's `instruction` or a paraphrase replaces, and what
# then follows the new sentence, so that the reply's format is still asked for.

pattern/methods/direct:
  sentence: "Give only the final answer, with no explanation, as JSON"
  after: " Reply as JSON"
  paraphrases: &direct
    - Answer straight away, and do not explain.
    - State the result and nothing else.
    - No reasoning is wanted, only the answer itself.

pattern/methods/cot:
  sentence: "Reason it through first, then give the final answer, as JSON"
  after: " Reply as JSON"
  paraphrases: &cot
    - Work it out step by step before you answer.
    - First explain your thinking, and only then state the result.
    - Write out your reasoning in full, and draw the answer from it.

question/methods/direct:
  sentence: "Give only the final answer, with no explanation, in"
  after: " Give the answer in"
  paraphrases: *direct

question/methods/cot:
  sentence: 'Think step by step\. Then give'
  after: " Give"
  paraphrases: *cot

planning/system:
  sentence: 'Answer in the manner of the examples\.'
  paraphrases:
    - Follow the way in which the examples are worked.
    - Go about it just as the examples do.
    - Let the examples be the model for your reply.

search/game24/instructions: &by-style
  sentence: '\{% if style .*\{% endif %\}'
search/crosswords/instructions: *by-style
search/writing/instructions: *by-style
induction/acre/instructions: *by-style
induction/list-programs/instructions: *by-style
