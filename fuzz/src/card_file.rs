//! A card's file and its front matter.

use grid_core::{
    CardType, Rung, Stage, checked_title,
    text::{CardFile, Fields},
};
use serde_json::{Map, Value};

use crate::parts;

const OWNED_KEYS: [&str; 7] = ["title", "stage", "type", "difficulty", "parent", "blocked_by", "rev"];

pub fn takes_new_fields_and_keeps_the_rest(input: &str) {
    let [text, title] = parts(input);
    let (file, fields) = match CardFile::parse(text) {
        Ok(parsed) => parsed,
        Err(flaw) => return assert!(flaw.line >= 1 && !flaw.cause.is_empty()),
    };
    if !text.contains(['\r', '\u{feff}']) {
        assert_eq!(file.to_string(), text);
    }
    let other = Fields {
        title: checked_title(title).unwrap_or("Other".into()),
        stage: Stage::Verify,
        kind: CardType::Chore,
        rung: Rung::VeryHard,
        parent: "shop-7".parse().ok(),
        blocked_by: Vec::from_iter("shop-8".parse()),
    };
    let moved = Fields { stage: Stage::Review, ..fields.clone() };
    let freed = Fields { parent: None, blocked_by: Vec::new(), ..fields.clone() };
    let mut written = file.clone();
    for wanted in [fields.clone(), moved, freed, other, fields] {
        written.set_fields(&wanted, 9);
        let saved = written.to_string();
        let read = CardFile::split(&saved).unwrap();
        assert_eq!(read.fields(), Ok((wanted, Some(9))), "{saved:?}");
        assert_eq!(read.body, file.body);
        if let Some(theirs) = foreign_keys(&file) {
            assert_eq!(foreign_keys(&read), Some(theirs), "{saved:?}");
        }
    }
}

fn foreign_keys(file: &CardFile) -> Option<Map<String, Value>> {
    let text = file.to_string();
    let is_fence = |line: &&str| line.trim_start_matches('\u{feff}').trim_end() == "---";
    let lines = text.split_inclusive('\n').skip_while(|line| !is_fence(line)).skip(1);
    let head: String = lines.take_while(|line| line.trim_end() != "---").collect();
    let mut keys: Map<String, Value> = serde_saphyr::from_str(&head).ok()?;
    keys.retain(|key, _| !OWNED_KEYS.contains(&key.to_lowercase().as_str()));
    Some(keys)
}
