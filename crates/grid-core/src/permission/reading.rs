//! The shell commands that plainly only read, for an agent that has no such check of its own. Any doubt counts against one.

use std::path::{Path, PathBuf};

const READERS: [&str; 9] = ["cat", "cut", "echo", "grep", "head", "ls", "nl", "pwd", "wc"];
const GIT_READERS: [&str; 7] = ["blame", "diff", "log", "ls-files", "rev-parse", "show", "status"];
/// How the options start that make one of these write, or run another program.
const ACTING_OPTIONS: [&str; 8] = ["--ou", "--ext", "--pre", "--hostname-bin", "-exec", "-ok", "-delete", "-f"];

pub(super) fn only_reads(text: &str, folders: &[PathBuf]) -> bool {
    commands(text).is_some_and(|commands| commands.iter().all(|words| reads(words, folders)))
}

fn reads(words: &[String], folders: &[PathBuf]) -> bool {
    let stays_inside = |word: &&str| {
        let path = if word.starts_with('-') { word.find('/').map_or("", |at| &word[at..]) } else { word };
        let climbs = word.split(['/', '=']).any(|part| part == "..") || (word.starts_with('-') && word.contains(".."));
        !climbs && (!path.starts_with('/') || folders.iter().any(|folder| Path::new(path).starts_with(folder)))
    };
    let acts = |word: &&str| ACTING_OPTIONS.iter().any(|option| word.starts_with(option));
    let prints_lines = |script: &str| {
        script.strip_suffix('p').is_some_and(|range| range.chars().all(|c| c.is_ascii_digit() || c == ','))
    };
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let is_reader = match words[..] {
        ["git", verb, ..] => GIT_READERS.contains(&verb),
        ["sed", "-n", script, ref files @ ..] => {
            prints_lines(script) && files.iter().all(|file| !file.starts_with('-'))
        }
        ["rg" | "find" | "tail", ..] => true,
        [program, ..] => READERS.contains(&program),
        [] => false,
    };
    is_reader && words.iter().all(stays_inside) && !words.iter().any(acts)
}

/// The words of each command in a chain or pipe. None if the shell would expand or redirect anything.
fn commands(text: &str) -> Option<Vec<Vec<String>>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let (mut quote, mut chars) = (None, text.trim().chars().chain([';']).peekable());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('"'), '$' | '`' | '\\') => return None,
            (Some(_), _) => word.get_or_insert_default().push(c),
            (None, '\'' | '"') => quote = Some(c),
            (None, ' ') => words.extend(word.take()),
            (None, ';' | '|' | '&') => {
                let is_doubled = c != ';' && chars.next_if_eq(&c).is_some();
                (c != '&' || is_doubled).then_some(())?;
                words.extend(word.take());
                commands.push(std::mem::take(&mut words));
            }
            (None, _) if c.is_alphanumeric() || "-_./,:=+@%".contains(c) || (word.is_some() && "~^".contains(c)) => {
                word.get_or_insert_default().push(c)
            }
            (None, _) => return None,
        }
    }
    quote.is_none().then_some(commands)
}
