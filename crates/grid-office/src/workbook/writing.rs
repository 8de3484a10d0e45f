//! The XML of new cells, and where in a sheet it goes.

use std::collections::{BTreeMap, HashSet};

use grid_core::{Refusal, office::Content};
use roxmltree::Node;

use super::{
    formula::{Address, Area},
    sheet::{Cell, Row},
};
use crate::{
    damaged,
    xml::{self, Splices},
};

const TEXT_CAP: usize = 32_767;
#[rustfmt::skip]
const BEFORE_CALCULATION: [&str; 4] = ["sheets", "functionGroups", "externalReferences", "definedNames"];

fn cell_xml(x: &str, address: Address, style: Option<&str>, content: &Content) -> Result<String, Refusal> {
    let (kind, inside) = match content {
        Content::Empty => ("", String::new()),
        Content::Number(number) if Content::of(number) == *content => ("", format!("<{x}v>{number}</{x}v>")),
        Content::Number(number) => {
            return Err(Refusal::usage(format!("`{number}` is not a plain number"), "send it as text"));
        }
        Content::Boolean(is_true) => (" t=\"b\"", format!("<{x}v>{}</{x}v>", u8::from(*is_true))),
        Content::Formula(formula) => {
            ("", format!("<{x}f>{}</{x}f>", xml::escaped(&super::newer::as_stored(formula.trim_start_matches('=')))?))
        }
        Content::Text(text) if text.encode_utf16().count() > TEXT_CAP => {
            return Err(Refusal::usage(
                format!("a cell is limited to {TEXT_CAP} characters"),
                format!("shorten {address}"),
            ));
        }
        Content::Text(text) => {
            // A reader takes `_x0041_` for an escape.
            let is_escape = |at: usize| text.as_bytes().get(at + 6) == Some(&b'_');
            let mut marks = Splices::default();
            text.match_indices("_x")
                .filter(|(at, _)| is_escape(*at))
                .for_each(|(at, _)| marks.insert(at, "_x005F".into()));
            let text = marks.applied(text).unwrap_or_else(|| text.clone());
            (" t=\"inlineStr\"", format!("<{x}is><{x}t xml:space=\"preserve\">{}</{x}t></{x}is>", xml::escaped(&text)?))
        }
    };
    let style =
        style.and_then(|style| style.parse::<u32>().ok()).map(|style| format!(" s=\"{style}\"")).unwrap_or_default();
    Ok(format!("<{x}c r=\"{address}\"{style}{kind}>{inside}</{x}c>"))
}

/// What a new cell looks like: its row's style, or else its column's.
fn inherited_style<'a>(sheet: Node<'a, '_>, row: Option<Node<'a, '_>>, column: u32) -> Option<&'a str> {
    let number = |node: &Node, name| node.attribute(name).and_then(|text| text.parse().ok()).unwrap_or(0);
    let mut columns = xml::children(sheet, "cols").flat_map(|all| all.children());
    let of_row = row
        .filter(|row| matches!(row.attribute("customFormat"), Some("1" | "true")))
        .and_then(|row| row.attribute("s"));
    of_row.or_else(|| {
        columns.find(|node| (number(node, "min")..=number(node, "max")).contains(&column))?.attribute("style")
    })
}

type Set<'r, 'a, 'x> = (Address, &'r Content, Option<&'r Cell<'a, 'x>>);

/// Returns each cell that was set, with what was there.
pub fn set_cells<'r, 'a, 'x>(
    sheet: Node<'a, 'x>,
    rows: &'r [Row<'a, 'x>],
    wanted: &BTreeMap<Address, &'r Content>,
    splices: &mut Splices,
) -> Result<Vec<Set<'r, 'a, 'x>>, Refusal> {
    let data = xml::child(sheet, "sheetData").ok_or_else(|| damaged("a sheet has no cells"))?;
    let (x, mut set, mut last_rows) = (xml::prefix(data), Vec::new(), String::new());
    for group in Vec::from_iter(wanted).chunk_by(|one, other| one.0.row == other.0.row) {
        let number = group[0].0.row;
        let next_row = rows.get(rows.partition_point(|row| row.number < number));
        let (row, mut last_cells) = (next_row.filter(|row| row.number == number), String::new());
        for &(&address, &content) in group {
            let next = row.and_then(|row| row.cells.iter().find(|cell| cell.address >= address));
            let old = next.filter(|cell| cell.address == address);
            let style = old.map_or_else(
                || inherited_style(sheet, row.map(|row| row.node), address.column),
                |old| old.node.attribute("s"),
            );
            let new = cell_xml(x, address, style, content)?;
            match (old, next) {
                (Some(old), _) => splices.replace(old.node.range(), new),
                (None, Some(next)) => splices.insert(next.node.range().start, new),
                (None, None) => last_cells += &new,
            }
            set.push((address, content, old));
        }
        let new_row = format!("<{x}row r=\"{number}\">{last_cells}</{x}row>");
        match (row, next_row) {
            _ if last_cells.is_empty() => {}
            (Some(row), _) => splices.append(row.node, &last_cells),
            (None, Some(next)) => splices.insert(next.node.range().start, new_row),
            (None, None) => last_rows += &new_row,
        }
    }
    if !last_rows.is_empty() {
        splices.append(data, &last_rows);
    }
    let extent = xml::child(sheet, "dimension").and_then(|node| Some((node, Area::read(node.attribute("ref")?)?)));
    if let Some((node, old)) = extent.filter(|(_, old)| !wanted.keys().all(|cell| old.holds(*cell))) {
        let Area { first, last } = wanted.keys().fold(old, |area, cell| area.with(*cell));
        splices.replace(node.range(), format!("<{x}dimension ref=\"{first}:{last}\"/>"));
    }
    unshare(rows, &set, wanted, splices)?;
    Ok(set)
}

/// The cells that borrowed their formula from one that has been set now need their own.
fn unshare(
    rows: &[Row],
    set: &[Set],
    wanted: &BTreeMap<Address, &Content>,
    splices: &mut Splices,
) -> Result<(), Refusal> {
    let lenders =
        set.iter().filter_map(|(.., old)| Some((*old)?.formula.as_ref()?.0)).filter(|node| node.text().is_some());
    let groups: HashSet<_> = lenders.filter_map(|node| node.attribute("si")).collect();
    let others =
        rows.iter().flat_map(|row| &row.cells).filter(|cell| !groups.is_empty() && !wanted.contains_key(&cell.address));
    for (node, formula) in others.filter_map(|cell| cell.formula.as_ref()) {
        if node.attribute("si").is_some_and(|group| groups.contains(group)) {
            let x = xml::prefix(*node);
            splices.replace(node.range(), format!("<{x}f>{}</{x}f>", xml::escaped(formula)?));
        }
    }
    Ok(())
}

pub fn ask_to_recalculate(workbook: Node, splices: &mut Splices) {
    const ASK: &str = "fullCalcOnLoad";
    let (x, settings) = (xml::prefix(workbook), xml::child(workbook, "calcPr"));
    let before = workbook.children().rfind(|node| BEFORE_CALCULATION.contains(&node.tag_name().name()));
    match (settings.map(|node| (node, node.attribute_node(ASK))), before) {
        (Some((_, Some(asked))), _) if matches!(asked.value(), "1" | "true") => {}
        (Some((_, Some(asked))), _) => splices.replace(asked.range(), format!("{ASK}=\"1\"")),
        (Some((node, None)), _) => {
            splices.insert(node.range().start + format!("<{x}calcPr").len(), format!(" {ASK}=\"1\""))
        }
        (None, Some(before)) => splices.insert(before.range().end, format!("<{x}calcPr {ASK}=\"1\"/>")),
        (None, None) => {}
    }
}
