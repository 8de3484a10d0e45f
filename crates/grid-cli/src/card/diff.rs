//! `grid card diff`

use std::ops::Range;

use anstyle::AnsiColor;
use grid_api::{ChangeList, FileRow, ListChanges, ReadPatch};
use grid_core::{Refusal, text::counted};
use serde::Serialize;

use super::OneCard;
use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN, Text, reader_stays},
    review::said,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: OneCard,
    /// Only what has changed since you last approved it, sent it back or rejected it
    #[arg(long)]
    since_review: bool,
    /// List the files, and not their changes
    #[arg(long)]
    stat: bool,
    /// With --json, skip this many files
    #[arg(long, value_name = "N", default_value = "0", requires = "json")]
    offset: usize,
}

#[derive(Serialize)]
struct Page {
    #[serde(flatten)]
    list: ChangeList,
    /// The start of this page's part of the patch.
    patch: String,
    patch_is_cut: bool,
}

pub fn run(cx: &Context, Args { which: OneCard { card }, since_review, stat, offset }: Args) -> Done {
    let request = ListChanges { card: card.clone(), since_review, offset, ..ListChanges::default() };
    if cx.output.json {
        let list = cx.call(&request)?;
        let (start, end) = list
            .files
            .first()
            .zip(list.files.last())
            .filter(|_| !stat)
            .map_or((0, 0), |(a, z)| (a.change.start, z.change.end));
        let page = cx.call(&ReadPatch { card, diff: list.diff.clone(), start, end: Some(end) })?;
        return cx.answer(&Page { list, patch: page.text, patch_is_cut: page.next.is_some() }, |_| {});
    }
    let list = if stat { all_changes(cx, request)? } else { cx.call(&ListChanges { limit: Some(0), ..request })? };
    let mut text = Text::default();
    list.files.iter().for_each(|file| _ = text.line(describe(&list, file)));
    text.print();
    if !stat {
        print_patch(cx, &list, 0..u64::MAX, u64::MAX)?;
    }
    let snapshots: Vec<_> = list.snapshots.iter().map(|snapshot| snapshot.commit.short()).collect();
    let snapshots = if snapshots.is_empty() { String::new() } else { format!(" · snapshot {}", snapshots.join(",")) };
    let mut aside =
        Text::from(format!("{} · +{} -{}{snapshots}", counted(list.total, "file"), list.added, list.removed));
    if list.is_handed_in == Some(false) {
        aside.labelled("note", "this is the work as it stands now, which is not what was handed in");
    }
    aside.print_aside();
    Ok(())
}

pub fn all_changes(cx: &Context, request: ListChanges) -> Result<ChangeList, Refusal> {
    let request = ListChanges { limit: Some(usize::MAX), ..request };
    let mut list = cx.call(&request)?;
    while list.files.len() < list.total {
        list.files.extend(
            cx.call(&ListChanges { diff: Some(list.diff.clone()), offset: list.files.len(), ..request.clone() })?.files,
        );
    }
    Ok(list)
}

/// One line, whatever the file is called.
pub fn describe(list: &ChangeList, FileRow { change, size, verdict }: &FileRow) -> String {
    let repo = change
        .key
        .repo
        .file_name()
        .filter(|_| list.snapshots.len() > 1)
        .map(|name| format!("{}/", name.display()))
        .unwrap_or_default();
    let was = change.old_path.as_ref().map(|old| format!("{old} → ")).unwrap_or_default();
    let extent = size.map_or(format!("+{} -{}", change.added, change.removed), |size| {
        format!("binary, {}", counted(size as usize, "byte"))
    });
    let verdict = verdict.map(|verdict| format!(" · {}", said(verdict))).unwrap_or_default();
    format!("{:8} {repo}{was}{} · {extent}{verdict}", change.kind, change.key.path).replace('\n', "\\n")
}

/// Prints the range, or about `most` bytes of it, and returns where it stopped.
pub fn print_patch(cx: &Context, list: &ChangeList, range: Range<u64>, most: u64) -> Result<u64, Refusal> {
    let (end, mut start, mut style, mut is_line_start) =
        (range.end.min(range.start.saturating_add(most)), range.start, PLAIN, true);
    loop {
        let page = cx.call(&ReadPatch { card: (&list.card).into(), diff: list.diff.clone(), start, end: Some(end) })?;
        let mut text = Text::default();
        for line in page.text.split_inclusive('\n') {
            if is_line_start {
                style = match line.as_bytes() {
                    [b'+', ..] => AnsiColor::Green.on_default(),
                    [b'-', ..] => AnsiColor::Red.on_default(),
                    [b'@', ..] => AnsiColor::Cyan.on_default(),
                    [b' ', ..] => PLAIN,
                    _ => BOLD,
                };
            }
            is_line_start = line.ends_with('\n');
            text.add_keeping_crlf(style, line);
        }
        if page.next.is_none() && !is_line_start {
            text.line("");
        }
        text.print();
        match page.next.filter(|_| reader_stays(false)) {
            Some(next) => start = next,
            None => return Ok(end),
        }
    }
}
