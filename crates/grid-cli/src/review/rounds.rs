//! `grid review finding`, `verdict` and `decide`

use grid_api::{DecideFinding, RecordFinding, RecordVerdict, RoundReply};
use grid_core::{
    review::{Decision, RoundVerdict, Severity},
    text::counted,
};

use crate::{card::OneCard, context::Context, output::Done, which::Which};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Record a finding in the card's current round
    Finding {
        /// critical, important or minor
        severity: Severity,
        /// One plain sentence of at most 100 characters
        headline: String,
        #[command(flatten)]
        which: Which,
        /// What shows it
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        evidence: String,
        /// The file that it is in
        #[arg(long, value_name = "PATH")]
        file: Option<String>,
        /// Its line in that file
        #[arg(long, value_name = "N", requires = "file")]
        line: Option<u32>,
        /// A command that fails because of it. Grid runs it in a scratch copy, and again after a FIX
        #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
        proof: Option<String>,
    },
    /// Record the round's verdict
    Verdict {
        /// clean or findings
        verdict: RoundVerdict,
        #[command(flatten)]
        which: Which,
    },
    /// Put a finding on FIX, LATER or DROP
    Decide {
        #[command(flatten)]
        which: OneCard,
        /// Its number, from grid review show
        finding: u32,
        /// fix, later or drop
        decision: Decision,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let reply = match self {
            Verb::Finding { severity, headline, which, evidence, file, line, proof } => cx.call(&RecordFinding {
                card: cx.card(which.typed())?,
                severity,
                headline,
                evidence,
                file,
                line,
                proof,
            })?,
            Verb::Verdict { verdict, which } => cx.call(&RecordVerdict { card: cx.card(which.typed())?, verdict })?,
            Verb::Decide { which, finding, decision } => {
                cx.call(&DecideFinding { card: which.card, finding, decision })?
            }
        };
        let RoundReply { card, round, finding } = &reply;
        cx.answer(&reply, |text| {
            let Some(finding) = finding else {
                let verdict = round.verdict.map_or("none", RoundVerdict::as_str);
                _ = text.line(format!(
                    "{card} · round {} · verdict {verdict} · {}",
                    round.number,
                    counted(round.findings.len(), "finding")
                ));
                return;
            };
            let standing = finding.standing().map(|standing| format!(" · {standing}")).unwrap_or_default();
            let decision = finding.decision.as_str().to_uppercase();
            text.line(format!(
                "{card} · round {} · finding {} · {} · {decision}{standing}",
                round.number, finding.number, finding.point.severity
            ));
            finding
                .proof
                .iter()
                .flat_map(|proof| &proof.first.result)
                .for_each(|result| _ = text.labelled("proof", &result.evidence));
        })
    }
}
