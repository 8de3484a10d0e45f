"""The size of the prompt that each stage's agent starts with."""

from pathlib import Path

from .. import cards
from ..bench import Bench
from ..sandbox import Sandbox
from ..table import Table, cell
from ..timing import Figure, Missing
from ..tools.agent import Owner

STAGES = ["prepare", "doing", "review", "deliver", "verify"]
COUNT = """
import sys, tokenizers
print(len(tokenizers.Tokenizer.from_file(sys.argv[1]).compile().encode(open(sys.argv[2], encoding="utf-8").read()).ids))
"""


class Tokenizer:
    def __init__(self, box: Sandbox, folder: Path, _: int) -> None:
        self.box, self.folder = box, folder

    def count(self, text: str) -> float:
        python, vocabulary = self.folder / "bin/python", self.folder / "gpt2.json"
        return int(self.box.run(python, "-c", COUNT, vocabulary, self.box.write("text", text)).output)


def run(bench: Bench) -> None:
    note = "Tokens are GPT-2's. Each prompt is counted without the card's body, and with `/home/you` as the home."
    table = Table("Prompts", "Stage", "Bytes", "Tokens", "Quotes the body", note=note)
    with bench.grid() as grid, grid.connect() as client, bench.peer("tokenizer", Tokenizer, 0) as tokenizer:
        owner = Owner(grid, client, before_agent='cat >"$HOME/prompt-$GRID_STAGE"; ')
        # A hard card gets a reviewer, and this setting an agent in Deliver.
        grid.run("settings", "set", "deliver.agent", "always")
        body = cards.body(0)
        owner.see_through(grid.new("Fix the login form", "--body", body, "--difficulty", "hard"), reviewer=True)
        for stage in STAGES:
            prompt = (grid.box.home / f"prompt-{stage}").read_text()
            text = prompt.replace(body, "").replace(str(grid.box.home), "/home/you")
            tokens: Figure = tokenizer if isinstance(tokenizer, Missing) else tokenizer.count(text)
            quoted = "yes" if body in prompt else "no"
            table.row(stage.title(), f"{len(text.encode()):,}", cell(tokens, "{:,}".format), quoted)
