//! `grid verify submit`, `status`, `ingest` and `waive`

use std::path::PathBuf;

use grid_api::{IngestVerification, ListVerifications, SubmitForVerification, WaiveVerification};
use grid_core::{
    Refusal,
    outside::{Payload, Verification},
    text::clean,
};

use crate::{
    context::{Context, read_named},
    output::Done,
    which::Which,
};

#[derive(clap::Subcommand)]
pub enum Verb {
    /// Ask an outside verifier; Close then waits for its pass
    Submit(Which),
    /// Show a card's outside verifications
    Status {
        #[command(flatten)]
        which: Which,
        /// Only this one
        #[arg(long, value_name = "ID")]
        verification_id: Option<String>,
    },
    /// Record an outside verifier's result
    Ingest {
        /// The one that the payload must be for
        #[arg(long, value_name = "ID")]
        verification_id: Option<String>,
        /// JSON, or - for standard input
        #[arg(long, value_name = "FILE")]
        payload: PathBuf,
    },
    /// Let a card close without its outside verification
    Waive {
        #[command(flatten)]
        which: Which,
        /// Why. The history records it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: String,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let list = match self {
            Verb::Submit(which) => cx.call(&SubmitForVerification { card: which.card(cx)? })?,
            Verb::Waive { which, reason } => cx.call(&WaiveVerification { card: which.card(cx)?, reason })?,
            Verb::Status { which, verification_id: None } => {
                cx.read(&ListVerifications { card: which.card(cx)? })?.reply
            }
            Verb::Status { verification_id: Some(id), .. } => {
                let mut list = cx.read(&ListVerifications { card: Verification::card_of(&id) })?.reply;
                list.verifications.retain(|one| one.verification_id.eq_ignore_ascii_case(&id));
                let fix = format!("grid verify status --card {}", list.card);
                Some(list)
                    .filter(|list| !list.verifications.is_empty())
                    .ok_or_else(|| Refusal::not_found(format!("there is no {id}"), fix))?
            }
            Verb::Ingest { verification_id, payload: path } => {
                let wrong =
                    |cause: String| Refusal::usage(format!("{}: {cause}", path.display()), "correct the payload");
                let payload: Payload =
                    serde_json::from_str(&clean(&read_named(&path)?)).map_err(|error| wrong(error.to_string()))?;
                if let Some(id) = verification_id.filter(|id| *id != payload.verification_id) {
                    return Err(wrong(format!("it is for {}, and not {id}", payload.verification_id)));
                }
                cx.call(&IngestVerification { payload })?
            }
        };
        cx.answer(&list, |text| {
            list.verifications.iter().for_each(|one| {
                _ = text.labelled(&one.verification_id, format!("{} · {}", one.task_id, one.standing()))
            });
            if list.verifications.is_empty() {
                text.line(format!("{} has no outside verification", list.card));
            }
        })
    }
}
