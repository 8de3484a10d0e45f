//! A Word document's paragraphs, and replacing text in them however it is split into runs.

use grid_core::{Refusal, office::Edit, text::counted};
use roxmltree::Node;

use crate::{
    checks::Notes,
    package::Package,
    xml::{self, Splices},
};

const STORIES: [&str; 4] = ["header", "footer", "footnotes", "endnotes"];

/// The parts that hold the document's own text, the body first.
pub fn stories(package: &Package) -> Result<Vec<String>, Refusal> {
    let main = package.main_part()?;
    let others = package.relations(&main)?.into_iter().filter(|relation| STORIES.contains(&relation.kind.as_str()));
    let others = std::collections::BTreeSet::from_iter(others.map(|relation| relation.part));
    Ok([main].into_iter().chain(others).collect())
}

/// The elements that make up a paragraph's text, each with its share. A text box in it has paragraphs of its own.
pub fn pieces<'a, 'x>(paragraph: Node<'a, 'x>) -> Vec<(Node<'a, 'x>, &'a str)> {
    let piece = |node: Node<'a, 'x>| {
        let text = match node.tag_name().name() {
            _ if node.parent()?.tag_name().name() != "r" => return None,
            "t" => node.text()?,
            "tab" => "\t",
            "br" | "cr" => "\n",
            "noBreakHyphen" => "\u{2011}",
            _ => return None,
        };
        (node.ancestors().find(|above| above.tag_name().name() == "p") == Some(paragraph)).then_some((node, text))
    };
    paragraph.descendants().filter_map(piece).collect()
}

struct Replacement<'a> {
    old: &'a str,
    new: &'a str,
    found: usize,
}

pub fn edit(package: &mut Package, edits: &[Edit], notes: &mut Notes) -> Result<Vec<String>, Refusal> {
    let mut wanted = Vec::new();
    for edit in edits {
        match edit {
            Edit::Replace { old, new } if !old.is_empty() => wanted.push(Replacement { old, new, found: 0 }),
            _ => {
                return Err(Refusal::usage("a document's edit needs the text to replace", "write --replace 'old=new'"));
            }
        }
    }
    for part in stories(package)? {
        package.change(&part, |root, splices| {
            let tracks = ["ins", "del"].iter().any(|name| xml::all(root, name).next().is_some());
            notes.risks.extend(tracks.then(|| format!("{part} has tracked changes, and this edit is not tracked.")));
            xml::all(root, "p").try_for_each(|paragraph| replace_in(paragraph, &mut wanted, splices))
        })?;
    }
    for settings in package.relations(&package.main_part()?)?.iter().filter(|relation| relation.kind == "settings") {
        let text = package.text(&settings.part)?;
        let is_enforced = |node| matches!(xml::attribute(node, "enforcement"), Some("1" | "true" | "on"));
        let is_protected = xml::all(xml::parse(&text)?.root(), "documentProtection").any(is_enforced);
        notes.risks.extend(is_protected.then(|| "The document is protected against editing.".into()));
    }
    let summary = |Replacement { old, new, found }| match found {
        0 => Err(Refusal::not_found(
            format!("the document has no {old:?}"),
            "give the text exactly as it stands, within one paragraph",
        )),
        _ => Ok(format!("{old:?} → {new:?}, in {}", counted(found, "place"))),
    };
    wanted.into_iter().map(summary).collect()
}

/// All replacements are made at once, the longest first, so that none acts on another's result. New text takes the
/// format of the first character that it replaces.
fn replace_in(paragraph: Node, wanted: &mut [Replacement], splices: &mut Splices) -> Result<(), Refusal> {
    let pieces = pieces(paragraph);
    let whole: String = pieces.iter().map(|(_, text)| *text).collect();
    if !wanted.iter().any(|one| whole.contains(one.old)) {
        return Ok(());
    }
    let (mut at, mut end) = (0, 0);
    for (node, text) in pieces {
        let mut now = String::new();
        end += text.len();
        while let Some(next) = whole[at..].chars().next().filter(|_| at < end) {
            match wanted.iter_mut().filter(|one| whole[at..].starts_with(one.old)).max_by_key(|one| one.old.len()) {
                Some(one) => {
                    now += one.new;
                    (at, one.found) = (at + one.old.len(), one.found + 1);
                }
                None => {
                    now.push(next);
                    at += next.len_utf8();
                }
            }
        }
        if now != text {
            let w = xml::prefix(node);
            let (open, close) = (format!("<{w}t xml:space=\"preserve\">"), format!("</{w}t>"));
            let inside = xml::escaped(&now)?.replace('\t', &format!("{close}<{w}tab/>{open}"));
            let inside = inside.replace('\n', &format!("{close}<{w}br/>{open}"));
            splices.replace(node.range(), format!("{open}{inside}{close}"));
        }
    }
    Ok(())
}
