//! Setting cells in a workbook.

mod formula;
mod newer;
pub mod sheet;
mod stale;
mod writing;

use std::collections::{BTreeMap, HashMap};

use grid_core::{
    Refusal,
    office::{Content, Edit},
};
use roxmltree::Node;

use crate::{
    checks::Notes,
    package::{Package, relations_part},
    xml::{self, Splices},
};
use formula::{Address, Area, Term, terms, unquoted};
use sheet::{Row, Sheet};

const REACHING_OUT: [&str; 4] = ["WEBSERVICE", "HYPERLINK", "RTD", "IMAGE"];

pub fn edit(package: &mut Package, edits: &[Edit], notes: &mut Notes) -> Result<Vec<String>, Refusal> {
    let sheets = sheet::sheets(package)?;
    let names: HashMap<_, _> = sheets.iter().map(|sheet| sheet.name.to_lowercase()).zip(0..).collect();
    let mut wanted = vec![BTreeMap::new(); sheets.len()];
    for edit in edits {
        let Edit::Cell { cell, content } = edit else {
            return Err(Refusal::usage("a workbook is edited by cell", "write --set 'Sheet1!B2=14'"));
        };
        let (sheet, address) = locate(cell, &sheets, &names)?;
        wanted[sheet].insert(address, content);
        if let Content::Formula(formula) = content {
            inspect(cell, formula, &names, notes);
        }
    }
    let trees: Vec<_> = sheets.iter().map(|sheet| xml::parse(&sheet.text)).collect::<Result<_, _>>()?;
    let rows: Vec<_> = trees.iter().map(|tree| sheet::rows(tree.root_element())).collect();
    let mut splices: Vec<_> = sheets.iter().map(|_| Splices::default()).collect();
    let (strings, mut changes, mut drops_formula) = (sheet::shared_strings(package)?.1, Vec::new(), false);
    for (at, sheet) in sheets.iter().enumerate().filter(|(at, _)| !wanted[*at].is_empty()) {
        let root = trees[at].root_element();
        refuse_fixed_cells(package, sheet, root, &rows[at], &wanted[at])?;
        let is_protected = xml::child(root, "sheetProtection")
            .is_some_and(|node| matches!(node.attribute("sheet"), Some("1" | "true")));
        notes.risks.extend(is_protected.then(|| format!("The sheet {} is protected against editing.", sheet.name)));
        for (address, content, old) in writing::set_cells(root, &rows[at], &wanted[at], &mut splices[at])? {
            let had_formula = old.is_some_and(|cell| cell.formula.is_some());
            drops_formula |= had_formula;
            let is_lost = had_formula && !matches!(content, Content::Formula(_));
            notes.risks.extend(is_lost.then(|| format!("{}!{address} loses its formula.", sheet.name)));
            let old = old.and_then(|cell| cell.shown(&strings)).unwrap_or("empty".into());
            changes.push(format!("{}!{address}: {old} → {content}", sheet.name));
        }
    }
    let edited = wanted.iter().zip(0..).flat_map(|(cells, sheet)| cells.keys().map(move |address| (sheet, *address)));
    for (sheet, address, result) in stale::results(&rows, &names, edited) {
        if !wanted[sheet].contains_key(&address) {
            splices[sheet].replace(result.range(), "");
        }
    }
    for (sheet, splices) in sheets.iter().zip(splices) {
        package.changed.extend(splices.applied(&sheet.text).map(|text| (sheet.part.clone(), Some(text))));
    }
    let main = package.main_part()?;
    package.change(&main, |root, splices| {
        writing::ask_to_recalculate(root, splices);
        Ok(())
    })?;
    if drops_formula {
        drop_calculation_order(package, &main)?;
    }
    Ok(changes)
}

fn locate(cell: &str, sheets: &[Sheet], names: &HashMap<String, usize>) -> Result<(usize, Address), Refusal> {
    let all = Vec::from_iter(sheets.iter().map(|sheet| sheet.name.as_str())).join(", ");
    let only = (sheets.len() == 1).then(|| (sheets[0].name.as_str(), cell));
    let named =
        cell.rsplit_once('!').or(only).and_then(|(sheet, address)| Some((sheet, Address::read(address.trim())?)));
    let (sheet, address) = named.ok_or_else(|| {
        Refusal::usage(format!("`{cell}` does not name a cell"), format!("write it as Sheet!B2; the sheets are {all}"))
    })?;
    let place = names.get(&unquoted(sheet).to_lowercase());
    place
        .map(|place| (*place, address))
        .ok_or_else(|| Refusal::not_found(format!("the workbook has no sheet {sheet}"), format!("name one of: {all}")))
}

fn inspect(cell: &str, formula: &str, names: &HashMap<String, usize>, notes: &mut Notes) {
    let bare: String = formula.split('"').step_by(2).flat_map(|code| code.split('\'').step_by(2)).collect();
    if formula.matches('"').count() % 2 == 1
        || bare.matches('(').count() != bare.matches(')').count()
        || bare.contains("#REF!")
    {
        notes.broken_references.push(format!("{cell} has an open bracket or quote, or a #REF!"));
    }
    // Only an array constant has one.
    if bare
        .split(['{', '}'])
        .step_by(2)
        .flat_map(|code| code.split(['[', ']']).step_by(2))
        .any(|code| code.contains(';'))
    {
        notes.broken_references.push(format!("{cell} has a ; where a file needs a comma"));
    }
    let mut reaches_out = bare.contains('|');
    for term in terms(formula) {
        match term {
            Term::Cells { sheet: Some(sheet), .. }
                if !sheet.split(':').all(|one| names.contains_key(&one.to_lowercase())) =>
            {
                notes.broken_references.push(format!("{cell} refers to the sheet {sheet}, which is not there"))
            }
            Term::Function { name, .. } if ["LET", "LAMBDA"].contains(&&*name.to_uppercase()) => {
                notes.broken_references.push(format!(
                    "{cell} uses {name}, which must be written _xlfn.{name}, with _xlpm. before each of its names"
                ))
            }
            Term::Function { name, .. } => {
                reaches_out |= REACHING_OUT.iter().any(|own| name.to_uppercase().ends_with(own))
            }
            _ => {}
        }
    }
    notes.risks.extend(reaches_out.then(|| format!("The formula in {cell} reaches outside the workbook.")));
}

/// A write to one of these would not be seen, or would make Excel call the file damaged.
fn refuse_fixed_cells(
    package: &Package,
    sheet: &Sheet,
    root: Node,
    rows: &[Row],
    wanted: &BTreeMap<Address, &Content>,
) -> Result<(), Refusal> {
    let area = |node: Node| Area::read(node.attribute("ref")?);
    let refuse = |area: Area, spares_first: bool, what: &str, fix: &str| {
        let inside = wanted.range(area.first..=area.last).map(|(cell, _)| *cell);
        inside
            .filter(|cell| area.holds(*cell))
            .find(|cell| !spares_first || *cell != area.first)
            .map_or(Ok(()), |cell| {
                Err(Refusal::contract(format!("{}!{cell} is {what} {}:{}", sheet.name, area.first, area.last), fix))
            })
    };
    let merged = xml::children(root, "mergeCells").flat_map(|all| all.children()).filter_map(area);
    merged
        .into_iter()
        .try_for_each(|area| refuse(area, true, "hidden in the merged cells", "set the first of them"))?;
    for area in rows.iter().flat_map(|row| &row.cells).filter_map(stale::spill) {
        refuse(area, area.first == area.last, "part of the array formula in", "change that in a spreadsheet program")?;
    }
    for table in package.relations(&sheet.part)?.iter().filter(|relation| relation.kind == "table") {
        let text = package.text(&table.part)?;
        let tree = xml::parse(&text)?;
        if let Some(Area { first, last }) =
            area(tree.root_element()).filter(|_| tree.root_element().attribute("headerRowCount") != Some("0"))
        {
            let header = Area { first, last: Address { row: first.row, ..last } };
            refuse(header, false, "in a table's header,", "rename the column in a spreadsheet program")?;
        }
    }
    Ok(())
}

/// Excel works the order out again. One that names a cell with no formula is damage.
fn drop_calculation_order(package: &mut Package, main: &str) -> Result<(), Refusal> {
    for chain in package.relations(main)?.into_iter().filter(|relation| relation.kind == "calcChain") {
        let entries = [
            (relations_part(main), "Id", chain.id),
            ("[Content_Types].xml".into(), "PartName", format!("/{}", chain.part)),
        ];
        for (part, key, value) in entries {
            package.change(&part, |root, splices| {
                let listed = root.children().filter(|node| node.attribute(key) == Some(&value));
                listed.for_each(|node| splices.replace(node.range(), ""));
                Ok(())
            })?;
        }
        package.changed.insert(chain.part, None);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Write};

    use grid_core::office::Format;

    use super::*;

    fn workbook(cells: &str) -> Vec<u8> {
        let relation = |id: &str, target: &str| format!(r#"<Relationship Id="{id}" Type="x/{id}" Target="{target}"/>"#);
        let parts = [
            ("[Content_Types].xml", r#"<Types><Override PartName="/xl/calcChain.xml"/></Types>"#.into()),
            (
                "_rels/.rels",
                format!("<Relationships>{}</Relationships>", relation("officeDocument", "xl/workbook.xml")),
            ),
            ("xl/workbook.xml", r#"<workbook><sheets><sheet name="S" id="worksheet"/></sheets></workbook>"#.into()),
            (
                "xl/_rels/workbook.xml.rels",
                format!(
                    "<Relationships>{}{}</Relationships>",
                    relation("worksheet", "s.xml"),
                    relation("calcChain", "calcChain.xml")
                ),
            ),
            ("xl/calcChain.xml", "<calcChain/>".into()),
            ("xl/s.xml", format!("<worksheet><sheetData>{cells}</sheetData></worksheet>")),
        ];
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, text) in parts {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(String::as_bytes(&text)).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    fn set(cells: &str, cell: &str) -> Result<Vec<u8>, Refusal> {
        crate::edit(Format::Xlsx, &workbook(cells), &[Edit::Cell { cell: cell.into(), content: Content::of("9") }])
            .map(|edited| edited.bytes)
    }

    #[test]
    fn a_shared_formula_outlives_its_first_cell_and_only_dependents_lose_their_results() {
        let cells = r#"<row><c><f>C2</f><v>1</v></c><c><f>2+2</f><v>4</v></c><c><f t="shared" si="0" ref="C1:C2">D1</f><v>1</v></c></row><row><c r="C2"><f t="shared" si="0"/><v>2</v></c><c><f>C1</f><v>1</v></c></row>"#;
        let edited = set(cells, "C1").unwrap();
        let package = Package::open(&edited).unwrap();
        let now = r#"<row><c><f>C2</f></c><c><f>2+2</f><v>4</v></c><c r="C1"><v>9</v></c></row><row><c r="C2"><f>D2</f></c><c><f>C1</f></c></row>"#;
        assert_eq!(package.text("xl/s.xml").unwrap(), format!("<worksheet><sheetData>{now}</sheetData></worksheet>"));
        assert!(!package.has("xl/calcChain.xml") && package.text("[Content_Types].xml").unwrap() == "<Types></Types>");
        assert!(
            package.text("xl/workbook.xml").unwrap().ends_with(r#"</sheets><calcPr fullCalcOnLoad="1"/></workbook>"#)
        );
    }

    #[test]
    fn deep_nesting_is_refused() {
        assert!(set(&"<a>".repeat(100_000), "A1").unwrap_err().message.contains("nested over"));
    }
}
