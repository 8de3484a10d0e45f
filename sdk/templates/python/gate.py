# wit/gate.wit describes all that a gate can ask for. To get it as typed modules for your editor:
#   componentize-py --wit-path wit --world gate bindings <folder>

import json

import wit
from wit.imports.grid.gate_v0_1 import context, work
from wit.imports.grid.gate_v0_1.types import (
    Objection,
    Transition,
    Verdict,
    Verdict_Allow,
    Verdict_Block,
)


@wit.guest
class Gate(wit.WorldExports):
    def check(self, transition: Transition) -> Verdict:
        heading: str = json.loads(context.settings())["heading"]
        wit.log(f"changed files: {len(work.changed_files())}")
        for section in transition.card.sections:
            if section.heading.lower() == heading.lower() and section.text.strip():
                return Verdict_Allow()
        reason = f"the card has no {heading} section"
        return Verdict_Block(Objection(reason, f"add ## {heading} to the card"))
