//! `grid office …`

use std::{fs, io, path::PathBuf};

use grid_api::{EditOfficeFile, OfficeReview, ShowOfficeReview, WithdrawOfficeEdit};
use grid_core::{
    Refusal,
    office::{Content, Edit, Mode},
};

use crate::{
    context::{Context, current_folder},
    output::Done,
    which::Which,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Set cells in a .xlsx file
    #[command(subcommand)]
    Spreadsheet(How<Cells>),
    /// Replace text in a .docx file
    #[command(subcommand)]
    Docx(How<Replacements>),
    /// Drop the edit that was proposed for a file outside git
    Withdraw {
        #[command(flatten)]
        which: Which,
        /// The Word or Excel file
        #[arg(long, value_name = "FILE")]
        source: PathBuf,
    },
    /// Read what an edit did
    #[command(subcommand)]
    Review(ReviewVerb),
}

#[derive(clap::Subcommand)]
pub enum How<Edits: clap::Args> {
    /// Make the edit on a card; the source changes once that is approved
    Propose(Editing<Edits>),
    /// Write the edited file as a new one, and leave the source
    Export {
        #[command(flatten)]
        editing: Editing<Edits>,
        /// A file that is not there yet [default: among the card's attachments]
        #[arg(long = "out", alias = "output", value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(clap::Subcommand)]
pub enum ReviewVerb {
    /// Show a card's latest edit, with its validators and risks
    Show(Which),
}

#[derive(clap::Args)]
pub struct Editing<Edits: clap::Args> {
    #[command(flatten)]
    which: Which,
    /// From here, or from the repository's root
    #[arg(long, value_name = "FILE")]
    source: PathBuf,
    #[command(flatten)]
    edits: Edits,
}

type Pair = (String, String);

#[derive(clap::Args)]
#[group(required = true)]
pub struct Cells {
    /// A number, TRUE, FALSE or text, and never a formula. Nothing empties the cell
    #[arg(long, value_name = "SHEET!CELL=VALUE", value_parser = cell_pair)]
    set: Vec<Pair>,
    /// Text, even if it looks like a number
    #[arg(long, value_name = "SHEET!CELL=TEXT", value_parser = cell_pair)]
    text: Vec<Pair>,
    /// A formula, such as Sheet1!B9=SUM(B2:B8)
    #[arg(long, value_name = "SHEET!CELL=FORMULA", value_parser = cell_pair)]
    formula: Vec<Pair>,
}

#[derive(clap::Args)]
pub struct Replacements {
    /// Everywhere that it stands. Write \= for a = in the old text
    #[arg(long, value_name = "OLD=NEW", required = true, allow_hyphen_values = true, value_parser = text_pair)]
    replace: Vec<Pair>,
}

fn text_pair(typed: &str) -> Result<Pair, &'static str> {
    let (at, _) = typed.match_indices('=').find(|(at, _)| !typed[..*at].ends_with('\\')).ok_or("it has no =")?;
    Ok((typed[..at].replace("\\=", "="), typed[at + 1..].into()))
}

/// A sheet's name may have a `=` too, if it is in quotes.
fn cell_pair(typed: &str) -> Result<Pair, &'static str> {
    let (sheet, rest) = typed.split_at(typed.find("'!").filter(|_| typed.starts_with('\'')).unwrap_or(0));
    rest.split_once('=').map(|(cell, value)| (format!("{sheet}{cell}"), value.into())).ok_or("it has no =")
}

impl From<Cells> for Vec<Edit> {
    fn from(Cells { set, text, formula }: Cells) -> Self {
        let each = |pairs: Vec<Pair>, read: fn(String) -> Content| {
            pairs.into_iter().map(move |(cell, typed)| Edit::Cell { cell, content: read(typed) })
        };
        each(set, |typed| Content::of(&typed))
            .chain(each(text, Content::Text))
            .chain(each(formula, Content::Formula))
            .collect()
    }
}

impl From<Replacements> for Vec<Edit> {
    fn from(Replacements { replace }: Replacements) -> Self {
        replace.into_iter().map(|(old, new)| Edit::Replace { old, new }).collect()
    }
}

impl<Edits: clap::Args + Into<Vec<Edit>>> How<Edits> {
    fn run(self, cx: &Context) -> Result<OfficeReview, Refusal> {
        let (Editing { which, source, edits }, mode, output) = match self {
            How::Propose(editing) => (editing, Mode::Propose, None),
            How::Export { editing, output } => (editing, Mode::ExportAsNewFile, output),
        };
        let mut review = cx.call(&EditOfficeFile {
            card: which.card(cx)?,
            source,
            cwd: current_folder(),
            edits: edits.into(),
            mode,
        })?;
        if let Some(output) = output {
            let made = &mut review.review_bundle.artifact_paths[1];
            let copied =
                fs::File::open(&made).and_then(|mut made| io::copy(&mut made, &mut fs::File::create_new(&output)?));
            copied.map_err(|error| {
                Refusal::usage(
                    format!("cannot write {}: {error}", output.display()),
                    "name a new file in a folder that exists",
                )
            })?;
            *made = gridd::Places::real(&output)?;
        }
        Ok(review)
    }
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let review = match self {
            Verb::Spreadsheet(how) => how.run(cx)?,
            Verb::Docx(how) => how.run(cx)?,
            Verb::Withdraw { which, source } => {
                let reply =
                    cx.call(&WithdrawOfficeEdit { card: which.card(cx)?, source: gridd::Places::real(&source)? })?;
                return cx.answer(&reply, |text| {
                    _ = text.line(format!("{} no longer edits {}", reply.card, reply.source.display()))
                });
            }
            Verb::Review(ReviewVerb::Show(which)) => cx.call(&ShowOfficeReview { card: which.card(cx)? })?,
        };
        let bundle = &review.review_bundle;
        cx.answer(&review, |text| {
            bundle.change_summary.iter().for_each(|change| _ = text.line(change));
            text.line(
                Vec::from_iter(bundle.validator_results.iter().map(|one| format!("{} {}", one.category, one.state)))
                    .join(" · "),
            );
            bundle
                .validator_results
                .iter()
                .flat_map(|one| &one.findings)
                .for_each(|finding| _ = text.labelled("risk", finding));
            text.labelled("file", bundle.artifact_paths[1].to_string_lossy());
            if bundle.operation_mode == Mode::Propose {
                text.labelled("next", format!("grid card diff {0}, then hand {0} in for review", bundle.packet_id));
            }
        })
    }
}
