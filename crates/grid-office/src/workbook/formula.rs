//! Cell addresses, and the references in a formula.

use std::{fmt, ops::Range};

const LAST: Address = Address { row: 1 << 20, column: 1 << 14 };

/// Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address {
    pub row: u32,
    pub column: u32,
}

impl Address {
    pub fn read(text: &str) -> Option<Self> {
        let Corner { column: Some((column, _)), row: Some((row, _)) } = Corner::read(text)? else { return None };
        Some(Self { row, column })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", letters(self.column), self.row)
    }
}

fn letters(column: u32) -> String {
    column
        .checked_sub(1)
        .map_or_else(String::new, |n| format!("{}{}", letters(n / 26), char::from(b'A' + (n % 26) as u8)))
}

/// One end of a range. Each part is a number, and whether a `$` fixes it.
#[derive(Clone, Copy)]
struct Corner {
    column: Option<(u32, bool)>,
    row: Option<(u32, bool)>,
}

impl Corner {
    fn read(text: &str) -> Option<Self> {
        let split = text.rfind(|c: char| c.is_ascii_alphabetic()).map_or(0, |last| last + 1);
        let part = |text: &str, last: u32, read: fn(&str) -> Option<u32>| match text {
            "" => Some(None),
            _ => read(text.strip_prefix('$').unwrap_or(text))
                .filter(|number| (1..=last).contains(number))
                .map(|number| Some((number, text.starts_with('$')))),
        };
        let column = |text: &str| {
            let add = |sum: u32, c: char| sum.checked_mul(26)?.checked_add(c.to_digit(36)?.checked_sub(10)? + 1);
            text.chars().try_fold(0, add)
        };
        let (column, row) =
            (part(&text[..split], LAST.column, column)?, part(&text[split..], LAST.row, |text| text.parse().ok())?);
        (!text.is_empty()).then_some(Self { column, row })
    }

    fn moved(self, from: Address, to: Address) -> String {
        let part = |part: Option<(u32, bool)>, from: u32, to: u32, write: fn(u32) -> String| match part {
            Some((number, true)) => format!("${}", write(number)),
            Some((number, false)) => write(number.saturating_add(to).saturating_sub(from)),
            None => String::new(),
        };
        part(self.column, from.column, to.column, letters) + &part(self.row, from.row, to.row, |row| row.to_string())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Area {
    pub first: Address,
    pub last: Address,
}

impl Area {
    /// `B2`, `B2:C9`, `B:C` or `2:9`.
    pub fn read(text: &str) -> Option<Self> {
        let Some((one, other)) = text.split_once(':') else { return Address::read(text).map(Self::of) };
        let fill = |corner: Corner, rest: Address| Address {
            row: corner.row.map_or(rest.row, |(row, _)| row),
            column: corner.column.map_or(rest.column, |(column, _)| column),
        };
        Some(Self::of(fill(Corner::read(one)?, Address { row: 1, column: 1 })).with(fill(Corner::read(other)?, LAST)))
    }

    pub fn of(cell: Address) -> Self {
        Self { first: cell, last: cell }
    }

    /// Grown to hold this cell.
    pub fn with(self, Address { row, column }: Address) -> Self {
        Self {
            first: Address { row: self.first.row.min(row), column: self.first.column.min(column) },
            last: Address { row: self.last.row.max(row), column: self.last.column.max(column) },
        }
    }

    pub fn holds(self, cell: Address) -> bool {
        self.with(cell) == self
    }
}

pub enum Term<'a> {
    Cells {
        sheet: Option<String>,
        area: Area,
        span: Range<usize>,
    },
    Function {
        name: &'a str,
        at: usize,
    },
    /// A name, a table's column, or another workbook's cells. It could stand for anything.
    Unknown,
}

pub fn terms(formula: &str) -> Vec<Term<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || "_.$:".contains(c);
    let (mut terms, mut at, mut sheet) = (Vec::new(), 0, None);
    while let Some(first) = formula[at..].chars().next() {
        let rest = &formula[at..];
        let length = match first {
            '"' | '\'' => quoted_length(rest, first),
            '[' => rest.find(']').map_or(rest.len(), |end| end + 1),
            _ if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (text, after) = rest.split_at(length);
        match first {
            _ if after.starts_with('!') => sheet = Some(unquoted(text)),
            '[' => terms.push(Term::Unknown),
            _ if !is_word(first) => {}
            _ if after.starts_with('(') && !text.contains(':') => terms.push(Term::Function { name: text, at }),
            _ => match (Area::read(text), sheet.take()) {
                (Some(area), sheet) => terms.push(Term::Cells { sheet, area, span: at..at + length }),
                _ if text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
                    || ["TRUE", "FALSE"].contains(&text) => {}
                _ => terms.push(Term::Unknown),
            },
        }
        at += length;
    }
    terms
}

/// A quote inside is doubled.
fn quoted_length(text: &str, quote: char) -> usize {
    let mut marks = text.match_indices(quote).zip(1..);
    let closing = marks.find(|((at, _), count)| count % 2 == 0 && !text[at + 1..].starts_with(quote));
    closing.map_or(text.len(), |((at, _), _)| at + 1)
}

pub fn unquoted(sheet: &str) -> String {
    sheet
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
        .map_or(sheet.into(), |name| name.replace("''", "'"))
}

/// The formula as it reads when it is copied from one cell to another.
pub fn copied(formula: &str, from: Address, to: Address) -> String {
    let mut splices = crate::xml::Splices::default();
    for term in terms(formula) {
        if let Term::Cells { span, .. } = term {
            let corners = formula[span.clone()].split(':').filter_map(Corner::read);
            splices.replace(span, Vec::from_iter(corners.map(|corner| corner.moved(from, to))).join(":"));
        }
    }
    splices.applied(formula).unwrap_or_else(|| formula.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_relative_references_move_with_a_copy() {
        let [from, to] = ["B2", "C5"].map(|cell| Address::read(cell).unwrap());
        assert_eq!(
            copied(r#"LOG10(A1)+$A1*A$1+SUM(Z:Z,2:3,'A1 ''x''y'!$B$2:B9)&"A1""A1"&Tax+T[A1]+1E5"#, from, to),
            r#"LOG10(B4)+$A4*B$1+SUM(AA:AA,5:6,'A1 ''x''y'!$B$2:C12)&"A1""A1"&Tax+T[A1]+1E5"#
        );
    }

    #[test]
    fn an_address_is_within_the_grid() {
        assert_eq!(Address::read("xfd1048576"), Some(LAST));
        assert_eq!(["XFE1", "A0", "A1048577", "A", "1", "", "1A", "é1"].map(Address::read), [None; 8]);
    }
}
