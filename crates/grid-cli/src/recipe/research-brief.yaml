apiVersion: grain.recipe/v2
id: research-brief
name: Research brief
description: Answer a question in a page, with its sources
supervision: autonomous
params:
  - {id: topic, label: The topic, required: true, type: string}
steps:
  - id: questions
    prompt: "inline:List up to five questions that someone who must decide about {{topic}} needs answered, and what is out of scope."
    inputs: [params]
    output: 01-questions.md
  - id: sources
    prompt: "inline:Find sources on {{topic}} that answer these questions. For each give its address, its date and what it says. List only those that you opened."
    inputs: [params, questions]
    output: 02-sources.md
  - id: draft
    prompt: "inline:Answer each question from these sources, and cite one for each claim. Say where they disagree, and what they leave open."
    inputs: [questions, sources]
    output: 03-draft.md
  - id: brief
    prompt: "inline:Check each claim in the draft against its source, and drop any that has none. Write the result as one page: the answer, the evidence, the open points, the sources."
    inputs: [draft, sources]
    output: brief.md
final: brief.md
