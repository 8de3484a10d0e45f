//! Word and Excel files. An edit splices new XML into the parts that it touches, and copies every other byte.

mod checks;
mod document;
mod outline;
mod package;
mod workbook;
mod xml;

use grid_core::{
    Refusal,
    office::{Edit, Format, ValidatorResult},
};

pub use outline::differences;
pub use package::FILE_CAP_BYTES;
use package::Package;

pub struct Edited {
    pub bytes: Vec<u8>,
    /// A line for each edit.
    pub changes: Vec<String>,
    pub results: Vec<ValidatorResult>,
    /// What a reviewer should know, and no validator can settle.
    pub risks: Vec<String>,
}

pub fn edit(format: Format, source: &[u8], edits: &[Edit]) -> Result<Edited, Refusal> {
    let mut package = Package::open(source)?;
    let mut notes = checks::Notes::default();
    let changes = match format {
        Format::Xlsx => workbook::edit(&mut package, edits, &mut notes)?,
        Format::Docx => document::edit(&mut package, edits, &mut notes)?,
    };
    let results = checks::validate(&package, &mut notes)?;
    Ok(Edited { bytes: package.save()?, changes, results, risks: notes.risks })
}

fn damaged(cause: impl std::fmt::Display) -> Refusal {
    Refusal::contract(
        format!("the file cannot be read: {cause}"),
        "open it in Word, Excel or LibreOffice, and save it as .docx or .xlsx with no password",
    )
}
