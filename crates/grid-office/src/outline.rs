//! An office file as lines, a cell or a paragraph to each, so that two versions can be compared.

use std::{
    fmt::Write,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use grid_core::{Refusal, office::Format};
use roxmltree::Node;
use similar::TextDiff;

use crate::{document, package::Package, workbook::sheet, xml};

/// After this, the comparison settles for a longer difference than the shortest.
const PATIENCE: Duration = Duration::from_secs(5);
/// What the lines of cells and paragraphs already show, and what changes with them.
#[rustfmt::skip]
const SHOWN: [&str; 10] = ["c", "row", "f", "v", "is", "t", "tab", "br", "dimension", "calcPr"];

/// The hunks of a unified diff. A file that is missing has no bytes.
pub fn differences(format: Format, [before, after]: [&[u8]; 2]) -> Result<String, Refusal> {
    let (before, after) = std::thread::scope(|scope| {
        let before = scope.spawn(|| outline(format, before));
        let after = outline(format, after);
        (before.join().unwrap_or_else(|_| Err(crate::damaged("it could not be outlined"))), after)
    });
    let (before, after) = (before?, after?);
    Ok(TextDiff::configure().timeout(PATIENCE).diff_lines(&before, &after).unified_diff().context_radius(2).to_string())
}

/// Whatever is not a cell or a paragraph has a line with its checksum, so that a change to it still shows.
fn outline(format: Format, bytes: &[u8]) -> Result<String, Refusal> {
    if bytes.is_empty() {
        return Ok(String::new());
    }
    let (package, mut lines) = (Package::open(bytes)?, String::new());
    let mut rest = package.parts.clone();
    let mut note_layout = |part: &str, root: Node| rest.insert(part.into(), layout(root));
    if format == Format::Docx {
        for part in document::stories(&package)? {
            let (text, story) =
                (package.text(&part)?, part.rsplit('/').next().unwrap_or_default().trim_end_matches(".xml"));
            let tree = xml::parse(&text)?;
            for paragraph in xml::all(tree.root(), "p") {
                let text: String = document::pieces(paragraph).iter().map(|(_, text)| *text).collect();
                let is_in_table = paragraph.ancestors().any(|above| above.tag_name().name() == "tc");
                let place = if is_in_table { "table" } else { story };
                let _ = writeln!(lines, "{}: {}", place.escape_debug(), text.replace(['\r', '\n'], "↵"));
            }
            note_layout(&part, tree.root());
        }
    } else {
        let ((strings_part, strings), main) = (sheet::shared_strings(&package)?, package.main_part()?);
        for sheet in sheet::sheets(&package)? {
            let (tree, name) = (xml::parse(&sheet.text)?, sheet.name.replace(char::is_control, " "));
            for cell in sheet::rows(tree.root_element()).iter().flat_map(|row| &row.cells) {
                cell.shown(&strings).inspect(|shown| _ = writeln!(lines, "{name}!{} {shown}", cell.address));
            }
            note_layout(&sheet.part, tree.root());
        }
        note_layout(&main, xml::parse(&package.text(&main)?)?.root());
        rest.remove(&strings_part);
    }
    rest.iter().for_each(|(part, sum)| _ = writeln!(lines, "[{}, checksum {sum:08x}]", part.escape_debug()));
    Ok(lines)
}

/// A checksum of all that a part has beside its cells' and paragraphs' text.
fn layout(root: Node) -> u32 {
    let mut hasher = DefaultHasher::new();
    for node in root.descendants().filter(Node::is_element) {
        let name = node.tag_name().name();
        let is_shown = SHOWN.contains(&name);
        let kept = node.attributes().filter(|one| !is_shown || matches!(one.name(), "s" | "hidden" | "ht"));
        kept.for_each(|one| (one.name(), one.value()).hash(&mut hasher));
        if !is_shown && name != "sheetData" {
            (name, node.text().map(str::trim)).hash(&mut hasher);
        }
    }
    hasher.finish() as u32
}
