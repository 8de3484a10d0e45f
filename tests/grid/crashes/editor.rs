//! A client that files, renames, rewrites, moves and hand-edits cards of its own, and remembers what it was told.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use grid_core::text::CardFile;

use crate::support::{http::Api, *};

const LAST_LINE: &str = "The end.\n";
/// It goes back only to its latest cards, so that each is written many times.
const CARDS_IN_USE: usize = 4;

/// One of a card's fields. The daemon may or may not have stored a change that it never answered.
struct Field {
    acknowledged: String,
    unanswered: Option<String>,
}

impl Field {
    fn of(value: &str) -> Self {
        Self { acknowledged: value.into(), unanswered: None }
    }

    fn change(&mut self, to: &str, request: impl FnOnce() -> Option<Value>) -> Option<()> {
        self.unanswered = Some(to.into());
        request().map(|_| *self = Self::of(to))
    }

    #[track_caller]
    fn require(&self, found: &str) {
        let Self { acknowledged, unanswered } = self;
        assert!(found == acknowledged || Some(found) == unanswered.as_deref(), "{found} in place of {acknowledged}");
    }
}

struct Expected {
    title: Field,
    stage: Field,
    lines: Vec<String>,
}

impl Expected {
    #[track_caller]
    fn require(&self, title: &str, stage: &str, body: &str) {
        self.title.require(title);
        self.stage.require(stage);
        assert!(body.ends_with(LAST_LINE), "half written:\n{body}");
        for line in &self.lines {
            assert_eq!(body.matches(line).count(), 1, "{line:?} in:\n{body}");
        }
    }
}

pub struct Editor {
    random: Rng,
    cards: BTreeMap<u32, Expected>,
    touched: BTreeSet<u32>,
    pub acknowledged: usize,
}

fn with_line(text: &str, line: &str) -> String {
    text.replace(LAST_LINE, &format!("{line}{LAST_LINE}"))
}

impl Editor {
    pub fn new(random: Rng) -> Self {
        Self { random, cards: BTreeMap::new(), touched: BTreeSet::new(), acknowledged: 0 }
    }

    /// Returns none once the daemon has stopped answering.
    pub fn write_once(&mut self, grid: &Grid, api: &Api) -> Option<()> {
        let post = |route, body| api.post(route, body).inspect(|reply| assert!(reply["error"].is_null(), "{reply}"));
        let words = format!("Words {:016x}", self.random.u64(..));
        let in_use: Vec<_> = self.cards.keys().rev().take(CARDS_IN_USE).copied().collect();
        let Some(number) = self.random.choice(in_use).filter(|_| self.random.u8(..12) > 0) else {
            // Longer than a page, so that it could be cut short.
            let body = "Filler.\n".repeat(600) + LAST_LINE;
            let filed = post("card/new", json!({ "title": words, "body": body, "project": "shop" }))?;
            let number = filed["card"]["number"].as_u64().unwrap() as u32;
            let expected = Expected { title: Field::of(&words), stage: Field::of("inbox"), lines: Vec::new() };
            assert!(self.cards.insert(number, expected).is_none(), "number {number} was given twice");
            self.touched.insert(number);
            self.acknowledged += 1;
            return Some(());
        };
        self.touched.insert(number);
        let (card, expected, line) = (number.to_string(), self.cards.get_mut(&number).unwrap(), format!("{words}\n"));
        let answered = match self.random.u8(..3) {
            0 => expected.title.change(&words, || post("card/edit", json!({ "card": card, "title": words }))),
            1 => {
                let stage = if expected.stage.acknowledged == "inbox" { "close" } else { "inbox" };
                expected.stage.change(stage, || post("card/move", json!({ "card": card, "stage": stage })))
            }
            _ => {
                let base = CardFile::split(&read(grid.file(number))).unwrap().body;
                let body = with_line(&base, &line);
                post("card/rewrite", json!({ "card": card, "base": base, "body": body }))
                    .map(|_| expected.lines.push(line))
            }
        };
        self.acknowledged += usize::from(answered.is_some());
        // Also after the kill, when the file may be behind the database.
        if self.random.u8(..4) == 0 {
            let line = format!("By hand {:016x}\n", self.random.u64(..));
            save(grid.file(number), with_line(&read(grid.file(number)), &line));
            expected.lines.push(line);
        }
        answered
    }

    /// Holds with the daemon up or down.
    pub fn check_files(&self, grid: &Grid) {
        for number in &self.touched {
            let (file, fields) = CardFile::parse(&read(grid.file(*number))).unwrap();
            self.cards[number].require(&fields.title, fields.stage.as_str(), &file.body);
        }
    }

    /// The board and the files must agree, and what they say of an unanswered change then stands.
    pub fn check_board(&mut self, grid: &Grid, api: &Api) {
        for number in std::mem::take(&mut self.touched) {
            let (page, expected) =
                (api.get(&format!("card/show?card={number}")).unwrap(), self.cards.get_mut(&number).unwrap());
            let [title, stage, body] =
                [&page["card"]["title"], &page["card"]["stage"], &page["body"]].map(|text| text.as_str().unwrap());
            expected.require(title, stage, body);
            (expected.title, expected.stage) = (Field::of(title), Field::of(stage));
            let (file, fields) = CardFile::parse(&read(grid.file(number))).unwrap();
            assert_eq!([&fields.title, fields.stage.as_str(), &file.body], [title, stage, body]);
        }
    }

    pub fn check_all(&mut self, grid: &Grid, api: &Api) {
        self.touched.extend(self.cards.keys());
        self.check_board(grid, api);
    }
}
