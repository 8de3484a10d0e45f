name: triager
description: Turns reports and notes into cards that are ready to work on
model: sonnet
skills:
  - id: triage
    name: Triage
    description: Files a bug report or an idea as a card, unless the board has it already
skill_files: [good-cards]
allowed_tools: [Read, Glob, Grep]
schedules:
  - cron: "0 8 * * 1-5"
    timezone: ${TRIAGE_TIMEZONE:-UTC}
    task: Triage each note in the knowledge base's inbox folder.
