apiVersion: grain.recipe/v2
id: explainer
name: Explainer
description: Explain a topic briefly, to someone who is new to it
params:
  - {id: topic, label: The topic, required: true, type: string}
steps:
  - id: outline
    prompt: "inline:List the three to five ideas that a newcomer needs in order to understand {{topic}}, simplest first, with an everyday example for each."
    inputs: [params]
    output: 01-outline.md
  - id: draft
    prompt: "inline:Explain {{topic}} in under 600 words, following the outline. Define each term where it first appears."
    inputs: [params, outline]
    output: 02-draft.md
  - id: polish
    prompt: "inline:Cut from the draft whatever a newcomer does not need, and correct any error. Give it a title, and end with a summary in one sentence."
    inputs: [draft]
    output: explainer.md
final: explainer.md
