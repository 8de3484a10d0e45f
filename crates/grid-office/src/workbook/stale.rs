//! Which formulas an edit makes stale. Their stored results are dropped, which is what makes LibreOffice recalculate.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use roxmltree::Node;

use super::{
    formula::{Address, Area, Term, terms},
    sheet::{Cell, Row},
};
use crate::xml;

/// A chain that runs against the order of the cells takes a pass for each link. After these, all are stale.
const MOST_PASSES: usize = 16;
const ROAMING: [&str; 2] = ["INDIRECT", "OFFSET"];

/// For each sheet and column, its rows.
#[derive(Default)]
struct Changed(BTreeMap<(usize, u32), BTreeSet<u32>>);

impl Changed {
    fn add(&mut self, sheet: usize, cell: Address) {
        self.0.entry((sheet, cell.column)).or_default().insert(cell.row);
    }

    fn meets(&self, sheet: usize, Area { first, last }: Area) -> bool {
        let mut columns = self.0.range((sheet, first.column)..=(sheet, last.column));
        columns.any(|(_, rows)| rows.range(first.row..=last.row).next().is_some())
    }
}

/// The areas that a formula reads, or none if it could read any.
fn read_by(formula: &str, own: usize, names: &HashMap<String, usize>) -> Option<Vec<(usize, Area)>> {
    let mut areas = Vec::new();
    for term in terms(formula) {
        match term {
            Term::Cells { sheet: None, area, .. } => areas.push((own, area)),
            Term::Cells { sheet: Some(name), area, .. } => areas.push((*names.get(&name.to_lowercase())?, area)),
            Term::Function { name, .. } if !ROAMING.contains(&name) => {}
            _ => return None,
        }
    }
    Some(areas)
}

/// The stored results to drop, each with its sheet and cell. `names` gives each sheet's place by its lower-case name.
pub fn results<'a, 'x>(
    sheets: &[Vec<Row<'a, 'x>>],
    names: &HashMap<String, usize>,
    edited: impl Iterator<Item = (usize, Address)>,
) -> Vec<(usize, Address, Node<'a, 'x>)> {
    let (mut changed, mut stale, mut fresh) = (Changed::default(), Vec::new(), Vec::new());
    edited.for_each(|(sheet, cell)| changed.add(sheet, cell));
    for (sheet, rows) in sheets.iter().enumerate() {
        let cells = rows.iter().flat_map(|row| &row.cells);
        fresh.extend(cells.filter_map(|cell| Some((sheet, cell, read_by(&cell.formula.as_ref()?.1, sheet, names)))));
    }
    for pass in 0.. {
        let before = fresh.len();
        fresh.retain(|(sheet, cell, areas)| {
            let is_fresh = pass < MOST_PASSES
                && areas.as_ref().is_some_and(|areas| !areas.iter().any(|(sheet, area)| changed.meets(*sheet, *area)));
            if !is_fresh {
                filled_by(cell, &sheets[*sheet]).into_iter().for_each(|address| changed.add(*sheet, address));
                stale.extend(
                    xml::child(cell.node, "v").filter(Node::has_children).map(|result| (*sheet, cell.address, result)),
                );
            }
            is_fresh
        });
        if fresh.len() == before {
            break;
        }
    }
    stale
}

/// The area of an array formula or a data table.
pub fn spill(cell: &Cell) -> Option<Area> {
    let (formula, _) = cell.formula.as_ref().filter(|(formula, _)| formula.attribute("t") != Some("shared"))?;
    Area::read(formula.attribute("ref")?)
}

fn filled_by(cell: &Cell, rows: &[Row]) -> Vec<Address> {
    let Some(area) = spill(cell) else { return vec![cell.address] };
    let rows = rows[rows.partition_point(|row| row.number < area.first.row)..].iter();
    let cells = rows.take_while(|row| row.number <= area.last.row).flat_map(|row| &row.cells);
    cells.map(|cell| cell.address).filter(|address| area.holds(*address)).collect()
}
