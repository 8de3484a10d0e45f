name: triage

teams:
  triage: [triager, researcher]

defaults:
  idle_timeout_s: 120
  max_turns: 40
