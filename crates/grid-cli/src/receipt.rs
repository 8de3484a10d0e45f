//! `grid receipt …`. Neither verb needs the daemon, so a team's CI can run them.

use std::path::{Path, PathBuf};

use grid_core::{ObjectId, Refusal, delivery::receipt::Statement, text::counted};
use grid_git::receipts::{self, KEY_FILE};
use serde::Serialize;

use crate::{
    context::{Context, block_on, read_named},
    output::Done,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Check that a commit, or each first parent in a range, has a signed receipt
    Verify {
        /// Such as HEAD, or v1.2..main
        #[arg(value_name = "COMMIT|RANGE")]
        revisions: String,
        /// A public key to believe, in PEM. Repeat it for each [default: this home's]
        #[arg(long = "key", value_name = "FILE")]
        keys: Vec<PathBuf>,
    },
    /// Print the public key that this home's receipts are signed with
    Key,
}

#[derive(Serialize)]
struct Receipts {
    receipts: Vec<Receipt>,
}

#[derive(Serialize)]
pub struct Receipt {
    commit: ObjectId,
    statement: Statement,
}

#[derive(Serialize)]
struct Key {
    public_key: String,
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let own = cx.places.home.root.join(KEY_FILE);
        match self {
            Verb::Key => {
                let key = Key { public_key: receipts::public_key(&own)? };
                cx.answer(&key, |text| _ = text.line(key.public_key.trim_end()))
            }
            Verb::Verify { revisions, keys } => verify(cx, &revisions, &keys),
        }
    }
}

/// The receipts that hold, and what is wrong with each of the other commits.
pub fn sorted(cx: &Context, revisions: &str, keys: &[PathBuf]) -> Result<(Vec<Receipt>, Vec<String>), Refusal> {
    let own = [cx.places.home.root.join(KEY_FILE)];
    let keys = if keys.is_empty() && own[0].exists() { &own } else { keys };
    let keys = keys.iter().map(|path| read_named(path)).collect::<Result<Vec<_>, _>>()?;
    let (mut receipts, mut faults) = (Vec::new(), Vec::new());
    for verified in block_on(receipts::verify(Path::new("."), revisions, &keys))?? {
        match verified.statement {
            Ok(statement) => receipts.push(Receipt { commit: verified.commit, statement }),
            Err(fault) => faults.push(format!("{}: {fault}", verified.commit.short())),
        }
    }
    Ok((receipts, faults))
}

fn verify(cx: &Context, revisions: &str, keys: &[PathBuf]) -> Done {
    let (receipts, faults) = sorted(cx, revisions, keys)?;
    if !faults.is_empty() {
        return Err(Refusal::contract(
            format!("{} did not verify\n{}", counted(faults.len(), "commit"), faults.join("\n")),
            "fetch the receipts with git fetch origin refs/notes/grid:refs/notes/grid, and pass their signer's key with --key",
        ));
    }
    let verified = Receipts { receipts };
    cx.answer(&verified, |text| {
        for Receipt { commit, statement: Statement { predicate: receipt, .. } } in &verified.receipts {
            let by = receipt.approved_by.as_ref().map_or("nobody".into(), ToString::to_string);
            let (checks, overrides) =
                (counted(receipt.checks.len(), "check"), counted(receipt.overrides.len(), "override"));
            let forge = match receipt.forge.as_ref().map(|forge| forge.tree_was_checked) {
                Some(true) => " · merged by the forge, as checked",
                Some(false) => " · merged by the forge, to a tree that Grid did not check",
                None => "",
            };
            text.line(format!(
                "{} verified · {} · approved by {by} · {checks} · {overrides}{forge}",
                commit.short(),
                receipt.card
            ));
        }
        if verified.receipts.is_empty() {
            text.line("the range has no commits");
        }
    })
}
