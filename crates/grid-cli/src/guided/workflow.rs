//! `grid workflow …` and `grid prompt show`

use std::{path::PathBuf, time::Duration};

use grid_api::{ShowCard, ShowNext, ShowPrompt, TriedMove, TryMove};
use grid_core::{
    CardRef, Stage,
    guide::{Action, Next},
};
use serde_json::json;

use super::{check, guard, reconcile};
use crate::{
    context::Context,
    output::{BOLD, Done, Text},
    parse::captured,
    which::Which,
};

const LONGEST_PAUSE: Duration = Duration::from_millis(500);

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Name a card's next step, and who takes it
    Next(Which),
    /// Say why that is the step, and what stands in the way
    Explain(Which),
    /// Mend what has drifted between a card and its worktree
    Reconcile {
        #[command(flatten)]
        which: Which,
        /// Only say what would be mended
        #[arg(long)]
        dry_run: bool,
    },
    /// Take the next step, if it needs neither work nor the owner
    Run(Which),
    /// Take such steps, waiting for agents between them
    Loop {
        #[command(flatten)]
        which: Which,
        /// The most steps to take
        #[arg(long, value_name = "N", default_value_t = 10)]
        steps: usize,
    },
    /// Exit 1 if work has run ahead of its card; for git hooks and CI
    Guard(guard::Args),
    /// Report every problem in a recipe, a plan or a grid.toml
    Check {
        /// A .yaml recipe, a .json plan or a grid.toml
        file: PathBuf,
    },
}

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum PromptVerb {
    /// Print the prompt for a card's stage
    Show(Which),
}

impl PromptVerb {
    pub fn run(self, cx: &Context) -> Done {
        let PromptVerb::Show(which) = self;
        let reply = cx.call(&ShowPrompt { card: which.card(cx)? })?;
        cx.answer(&reply, |text| _ = text.line(&reply.prompt))
    }
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Next(which) => {
                let reply = cx.read(&ShowNext { card: which.card(cx)? })?;
                cx.answer(&reply, |text| word(&reply.reply.next, text))
            }
            Verb::Explain(which) => explain(cx, which.card(cx)?),
            Verb::Reconcile { which, dry_run } => reconcile::run(cx, &which, dry_run),
            Verb::Run(which) => take_steps(cx, &which.card(cx)?, 1, false),
            Verb::Loop { which, steps } => take_steps(cx, &which.card(cx)?, steps, true),
            Verb::Guard(args) => guard::run(cx, &args),
            Verb::Check { file } => check::run(cx, &file),
        }
    }
}

/// As it could be typed. What is to be filled in stays bare.
fn typed(command: &[String]) -> String {
    let is_blank = |word: &str| {
        word.strip_prefix('<')
            .and_then(|rest| rest.strip_suffix('>'))
            .is_some_and(|name| name.chars().all(char::is_alphabetic))
    };
    let quoted =
        |word: &String| if is_blank(word) { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into() };
    Vec::from_iter(command.iter().map(quoted)).join(" ")
}

pub fn word(Next { card, stage, action, reason, command }: &Next, text: &mut Text) {
    text.add(BOLD, &card.to_string()).line(format!(" · {stage}")).labelled(action.as_str(), reason);
    if matches!(action, Action::Plan | Action::Work) {
        text.labelled("read", format!("grid prompt show --card {card}"));
    }
    if !command.is_empty() {
        text.labelled(if *action == Action::Decide { "the owner runs" } else { "next" }, typed(command));
    }
}

pub fn word_trial(tried: &TriedMove, text: &mut Text) {
    tried.gates.iter().for_each(|gate| _ = text.line(gate));
    if tried.refusal.is_none() {
        text.line(format!("nothing keeps {} from {}", tried.card, tried.to));
    }
}

fn explain(cx: &Context, card: CardRef) -> Done {
    let next = cx.call(&ShowNext { card })?.next;
    let card = CardRef::from(&next.card);
    let page = cx.call(&ShowCard { card: card.clone() })?;
    let tried = (next.stage != Stage::Close).then(|| cx.call(&TryMove { card })).transpose()?;
    let view = &page.summary.card;
    cx.answer(&json!({ "next": next, "card": view, "route": page.route, "move": tried }), |text| {
        word(&next, text);
        let stage = |stage: &Stage| if *stage == next.stage { format!("[{stage}]") } else { stage.to_string() };
        text.labelled("route", Vec::from_iter(page.route.iter().map(stage)).join(" → "));
        view.worktree.iter().for_each(|path| _ = text.labelled("worktree", path.to_string_lossy()));
        view.waiting_on.iter().for_each(|blocker| _ = text.labelled("blocked by", blocker.to_string()));
        view.queue
            .iter()
            .skip(1)
            .for_each(|item| _ = text.labelled("also asks", format!("{} · {}", item.id, item.text)));
        if let Some(tried) = &tried {
            word_trial(tried, text);
            tried
                .refusal
                .iter()
                .for_each(|refusal| _ = text.labelled("in the way", &refusal.message).labelled("fix", &refusal.fix));
        }
    })
}

fn take_steps(cx: &Context, card: &CardRef, most: usize, waits: bool) -> Done {
    let (mut taken, mut pause) = (Vec::new(), Duration::from_millis(5));
    let next = loop {
        let next = cx.call(&ShowNext { card: card.clone() })?.next;
        match next.action {
            Action::Run if taken.len() < most => {
                captured(&cx.places, &next.command)
                    .map_err(|refusal| cx.output.with_data(&json!({ "taken": taken }), refusal))?;
                taken.push(next);
            }
            Action::Wait if waits && taken.len() < most => {
                std::thread::sleep(pause);
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            _ => break next,
        }
    };
    cx.answer(&json!({ "taken": taken, "next": next }), |text| {
        taken.iter().for_each(|step| _ = text.labelled("ran", typed(&step.command)));
        word(&next, text);
    })
}
