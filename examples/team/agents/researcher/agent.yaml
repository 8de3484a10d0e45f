name: researcher
description: Answers factual questions from the knowledge base and the web, with sources
model: sonnet
skills:
  - id: research
    name: Research
    description: Checks a claim, or finds how a library, format or service behaves
allowed_tools: [Read, Glob, Grep, WebSearch, WebFetch]
