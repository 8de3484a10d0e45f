//! Reading a workbook's sheets and their cells.

use std::{borrow::Cow, collections::HashMap};

use grid_core::Refusal;
use roxmltree::Node;

use super::formula::{Address, copied};
use crate::{damaged, package::Package, xml};

pub struct Sheet {
    pub name: String,
    pub part: String,
    pub text: String,
}

pub struct Cell<'a, 'x> {
    pub address: Address,
    pub node: Node<'a, 'x>,
    /// Its `<f>`, and what that comes to where it is shared with another cell.
    pub formula: Option<(Node<'a, 'x>, Cow<'a, str>)>,
}

pub struct Row<'a, 'x> {
    pub number: u32,
    pub node: Node<'a, 'x>,
    pub cells: Vec<Cell<'a, 'x>>,
}

pub fn sheets(package: &Package) -> Result<Vec<Sheet>, Refusal> {
    let main = package.main_part()?;
    let (text, relations) = (package.text(&main)?, package.relations(&main)?);
    let sheet = |node| {
        let id = xml::attribute(node, "id")?;
        let part = relations.iter().find(|one| one.id == id && one.kind == "worksheet")?.part.clone();
        let name = node.attribute("name")?.into();
        Some(package.text(&part).map(|text| Sheet { name, part, text }))
    };
    let sheets: Vec<_> = xml::all(xml::parse(&text)?.root(), "sheet").filter_map(sheet).collect::<Result<_, _>>()?;
    if sheets.is_empty() { Err(damaged("it has no sheet")) } else { Ok(sheets) }
}

/// A row or a cell that does not say where it is follows the one before.
pub fn rows<'a, 'x>(sheet: Node<'a, 'x>) -> Vec<Row<'a, 'x>> {
    let (mut rows, mut shared, mut row) = (Vec::new(), HashMap::new(), 0_u32);
    for node in xml::children(sheet, "sheetData").flat_map(|data| xml::children(data, "row")) {
        row = node.attribute("r").and_then(|row| row.parse().ok()).unwrap_or(row.saturating_add(1));
        let mut column = 0;
        let cell = |node: Node<'a, 'x>| {
            column = node.attribute("r").and_then(Address::read).map_or(column + 1, |address| address.column);
            let address = Address { row, column };
            let formula = xml::child(node, "f").map(|f| match (f.text(), f.attribute("si")) {
                (Some(text), group) => {
                    shared.extend(group.map(|group| (group, (text, address))));
                    (f, text.into())
                }
                (None, group) => {
                    let first = group.and_then(|group| shared.get(group));
                    (f, first.map(|(text, from)| copied(text, *from, address)).unwrap_or_default().into())
                }
            });
            Cell { address, node, formula }
        };
        rows.push(Row { number: row, node, cells: xml::children(node, "c").map(cell).collect() });
    }
    rows
}

/// Without the reading aids that Japanese text carries.
fn rich_text(node: Node) -> String {
    let is_shown = |text: &Node| text.parent().is_some_and(|parent| parent.tag_name().name() != "rPh");
    xml::all(node, "t").filter(is_shown).filter_map(|text| text.text()).collect()
}

/// The texts that cells refer to by number, with the part that holds them.
pub fn shared_strings(package: &Package) -> Result<(String, Vec<String>), Refusal> {
    let relations = package.relations(&package.main_part()?)?;
    let Some(found) = relations.into_iter().find(|one| one.kind == "sharedStrings") else {
        return Ok(Default::default());
    };
    let text = package.text(&found.part)?;
    Ok((found.part, xml::children(xml::parse(&text)?.root_element(), "si").map(rich_text).collect()))
}

impl Cell<'_, '_> {
    /// Text is in quotes, so that it cannot pass for a number or a formula. None for an empty cell.
    pub fn shown(&self, strings: &[String]) -> Option<String> {
        if let Some((_, formula)) = &self.formula {
            return Some(format!("={}", formula.replace(['\r', '\n'], " ")));
        }
        let value = xml::child(self.node, "v").and_then(|value| value.text());
        Some(match self.node.attribute("t") {
            Some("inlineStr") => format!("{:?}", rich_text(self.node)),
            Some("s") => format!("{:?}", strings.get(value?.parse::<usize>().ok()?)?),
            Some("str") => format!("{:?}", value?),
            Some("b") => if value? == "0" { "FALSE" } else { "TRUE" }.into(),
            _ => value?.escape_debug().to_string(),
        })
    }
}
