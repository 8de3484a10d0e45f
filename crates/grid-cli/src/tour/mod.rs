//! `grid tour`: one card through all seven stages, by the public verbs, in a folder that is removed afterwards.

mod scratch;

use grid_core::{Event, Refusal, SessionStatus, Stage};

use crate::output::{BOLD, Done, Text};
use scratch::Scratch;

const CARD: &str = "greeter-1";

pub fn run() -> Done {
    say("Grid's tour", "One card, a small real git repository, and a scratch home that is removed at the end.");
    let scratch = Scratch::new()?;
    Text::from("The agent here is a shell script, not a model. Everything else is the real thing.").print();
    scratch.grid(&["init"])?;
    // The script is in the home, which a sandbox would hide.
    scratch.grid(&["settings", "set", "sandbox", "off"])?;
    scratch.grid(&["settings", "set", "runtime", "command"])?;
    scratch.grid(&["settings", "set", "agent.command", "sh \"$GRID_HOME/agent.sh\""])?;

    say("1. Inbox", "Work starts as a card: a Markdown file that you can also edit by hand.");
    scratch.grid(&["card", "new", "Greet people by name", "--body", "greet.sh should take a name."])?;

    say("2. Prepare", "The card gets a branch and a worktree of its own, and a planner writes a plan on it.");
    scratch.grid(&["card", "move", CARD, "prepare"])?;
    let planned = scratch.wait(CARD, |card| card.session.as_ref().is_some_and(|s| s.status == SessionStatus::Idle))?;
    Text::from(format!("\n{}", planned.body.trim_end())).print();

    say("3. Doing", "You approve the plan. The builder hands in too thin a note, and a signed wasm gate refuses it.");
    scratch.grid(&["plan", "approve", CARD])?;
    scratch.wait(CARD, |card| card.stage == Stage::Review)?;
    scratch.tell(CARD, |event| {
        matches!(event, Event::MoveRefused { .. } | Event::GatePassed { .. } | Event::HandedIn { .. })
    })?;

    say("4. Review", "The corrected note passed. What you approve is this exact content, not the branch.");
    scratch.grid(&["card", "show", CARD])?;
    scratch.grid(&["review", "approve", CARD])?;
    let closed = scratch.wait(CARD, |card| card.stage == Stage::Close)?;

    say("5. Deliver", "Grid ran the project's check on the merged result, and only then moved the base.");
    scratch.tell(CARD, |event| matches!(event, Event::CheckPassed { .. } | Event::Landed { .. }))?;

    say("6. Verify", "A fresh agent used the feature, and wrote what it saw on the card.");
    let seen = closed.body.rsplit_once("## Verification").map(|(_, seen)| seen.trim());
    Text::from(seen.ok_or_else(|| Refusal::failure("the verifier wrote nothing", "report this fault"))?).print();

    say("7. Close", "The worktree and the branch are gone, and the merge is in your history.");
    scratch.grid(&["card", "ls"])?;
    scratch.git(&["log", "--graph", "--oneline"])?;

    say("On your own repository", "Grid uses Claude Code if it is installed, and otherwise leaves each step to you.");
    Text::from(
        "  cargo install --locked --path .    # in Grid's checkout, if grid is not on your PATH yet\n  \
         cd your-repository\n  grid init\n  grid card new \"What you want done\" --stage prepare",
    )
    .print();

    say("The board", "All of this can be done from the browser. To look around a board that already has cards:");
    Text::from("  grid demo\n  grid open").print();
    Ok(())
}

fn say(heading: &str, text: &str) {
    Text::default().line("").add(BOLD, heading).line("").line(text).print();
}
