//! What a skill names, and which part of the tree it is about.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{scan::AGENTS_FOLDERS, skill::is_program};

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Mentions {
    pub paths: BTreeSet<String>,
    pub symbols: BTreeSet<String>,
}

impl Mentions {
    /// In prose, only what looks like code counts.
    pub fn in_text(text: &str) -> Self {
        let mut found = Self::default();
        for (span, is_code) in text.replace("```", "`").split('`').zip([false, true].into_iter().cycle()) {
            let tokens = span.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
            for token in tokens.map(|token| token.trim_start_matches("./").trim_end_matches(['.', '/'])) {
                if token.contains(['/', '.']) || (is_code && span.trim_end_matches('/') == token) {
                    found.paths.insert(token.into());
                }
                let is_compound = |word: &str| {
                    word.contains('_')
                        || word.chars().skip(1).any(char::is_uppercase) && word.contains(char::is_lowercase)
                };
                let is_quoted_alone = is_code && !span.contains(char::is_whitespace);
                let words = token.split(['.', '-']).filter(|word| !token.contains('/') && word.len() > 2);
                found.symbols.extend(words.filter(|word| is_quoted_alone || is_compound(word)).map(String::from));
            }
        }
        found
    }
}

/// Where the skills about a module are kept.
pub fn skill_folders(module: &Path) -> impl Iterator<Item = PathBuf> {
    AGENTS_FOLDERS.iter().map(|folder| module.join(folder).join("skills")).chain([module.join(".grid")])
}

/// The folder that a skill is about, which is the one that holds its `.grid/`. None for a program.
pub fn module_of(skill_file: &Path) -> Option<&Path> {
    let is_holder = |folder: &&Path| {
        folder.file_name().is_some_and(|name| name == ".grid" || AGENTS_FOLDERS.iter().any(|own| name == *own))
    };
    skill_file.ancestors().find(is_holder).filter(|_| !is_program(skill_file))?.parent()
}
