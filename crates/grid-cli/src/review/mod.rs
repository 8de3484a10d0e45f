//! `grid review …`

mod rounds;
pub mod show;
mod step;

use grid_api::{Approve, CardReply, CommentOnLine, JudgeFile, Reject, RequestChanges};
use grid_core::{ObjectId, Refusal, review::FileDecision};

use crate::{
    card::{OneCard, answer_move},
    context::Context,
    output::{Done, Text},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Show the plan against what was done, what needs your eyes, and the findings
    Show(OneCard),
    /// Walk the diff file by file, then decide
    Step(OneCard),
    /// Approve the work that was handed in, and let it land
    Approve {
        #[command(flatten)]
        which: OneCard,
        /// Approve only if the work is still this snapshot, as grid card diff names it
        #[arg(long, value_name = "COMMIT", value_delimiter = ',')]
        snapshot: Option<Vec<String>>,
    },
    /// Send a card back to Doing, with everything that you have asked for
    RequestChanges {
        #[command(flatten)]
        which: OneCard,
        /// What should change
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
    },
    /// Return a card to Inbox, or discard it
    Reject {
        #[command(flatten)]
        which: OneCard,
        /// Close it from any stage, landing nothing
        #[arg(long)]
        close: bool,
        /// Take its code back too, which is the default with --close
        #[arg(long, conflicts_with = "keep")]
        undo: bool,
        /// Keep its code, which is the default without --close
        #[arg(long)]
        keep: bool,
    },
    /// Give a verdict on one changed file
    File {
        #[command(flatten)]
        which: OneCard,
        /// As grid card diff shows it
        path: String,
        /// approve, revise, rolled-back or skip
        verdict: FileDecision,
        /// What should change
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        note: Option<String>,
    },
    /// Comment on a line, for the builder to get when the card is sent back
    Comment {
        #[command(flatten)]
        which: OneCard,
        /// Such as src/main.rs:41
        #[arg(value_name = "PATH:LINE")]
        place: String,
        /// What to say
        #[arg(required = true)]
        text: Vec<String>,
    },
    #[command(flatten)]
    Round(rounds::Verb),
    #[command(flatten)]
    Guided(crate::guided::review::Verb),
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Show(OneCard { card }) => show::run(cx, card),
            Verb::Step(OneCard { card }) => step::run(cx, card),
            Verb::Approve { which, snapshot } => approve(
                cx,
                &Approve { card: which.card, shown: snapshot.map(|ids| ids.into_iter().map(ObjectId).collect()) },
            ),
            Verb::RequestChanges { which, note } => {
                send_back(cx, &RequestChanges { card: which.card, note: note.unwrap_or_default() })
            }
            Verb::Reject { which, close, undo, keep } => {
                rejected(cx, &cx.call(&Reject { card: which.card, close, undo: (undo || keep).then_some(undo) })?)
            }
            Verb::File { which, path, verdict: decision, note } => {
                let judged = cx.call(&JudgeFile {
                    card: which.card,
                    path,
                    decision,
                    note: note.unwrap_or_default(),
                    diff: None,
                })?;
                cx.answer(&judged, |text| {
                    _ = text.line(format!("{} · {} · {}", judged.card, judged.path, said(decision)))
                })
            }
            Verb::Comment { which, place, text } => {
                let (path, line) = place
                    .rsplit_once(':')
                    .and_then(|(path, line)| Some((path, line.parse().ok()?)))
                    .ok_or_else(|| Refusal::usage(format!("`{place}` names no line"), "write it as <path>:<line>"))?;
                let comment = cx.call(&CommentOnLine {
                    card: which.card,
                    path: path.into(),
                    line,
                    text: text.join(" "),
                    diff: None,
                })?;
                cx.answer(&comment, |text| {
                    _ = text.line(format!("comment on {}:{line} · it goes with the send-back", comment.path))
                })
            }
            Verb::Round(verb) => verb.run(cx),
            Verb::Guided(verb) => verb.run(cx),
        }
    }
}

pub fn said(decision: FileDecision) -> &'static str {
    match decision {
        FileDecision::Approve => "approved",
        FileDecision::Revise => "to revise",
        FileDecision::RolledBack => "ROLLED BACK",
        FileDecision::Skip => "skipped",
    }
}

fn approve(cx: &Context, request: &Approve) -> Done {
    answer_move(cx, &cx.call(request)?, "approved · moved to")
}

fn send_back(cx: &Context, request: &RequestChanges) -> Done {
    answer_move(cx, &cx.call(request)?, "sent back to")
}

fn rejected(cx: &Context, reply: &CardReply) -> Done {
    answer_move(cx, reply, "rejected · moved to")?;
    for landed in reply.landed.iter().filter(|_| !cx.output.json) {
        let note = format!(
            "what it landed is still on {}; git revert -m 1 {} takes that back",
            landed.base,
            landed.commit.short()
        );
        Text::default().labelled("note", note).print_aside();
    }
    Ok(())
}
