//! The Changes tab: the diff file by file, with a verdict on each.

use grid_api::*;
use grid_core::text::folder_name;
use grid_core::{
    Code, ObjectId, Stage,
    review::{ChangeKind, FileDecision},
    text::counted,
};
use maud::{Html, html};

use super::{Open, diff};
use crate::{
    Api, Drawn,
    action::{hint, post},
    address::{self, Params},
    parts::{Tone, empty, exactly, icon},
};

const FILES_LISTED: usize = 100;

/// One file of one diff.
pub(super) struct Step<'a> {
    pub open: Open<'a>,
    pub list: &'a ChangeList,
    pub file: &'a FileRow,
    pub position: usize,
}

impl Step<'_> {
    /// It names its diff, so that a walk through the files is of one snapshot however the work moves on.
    pub fn params(&self, file: usize) -> Params {
        let (since, split) = (self.open.params.since, self.open.params.split);
        Params { diff: Some(self.list.diff.clone()), since, split, file: Some(file), ..Params::default() }
    }

    pub fn address(&self, params: &Params) -> String {
        params.at(&address::tab(self.open.slug, "changes"))
    }

    pub fn whole_path(&self) -> String {
        self.file.change.key.repo.join(&self.file.change.key.path).display().to_string()
    }

    pub fn is_under_review(&self) -> bool {
        self.open.view.stage == Stage::Review
    }
}

/// `shown` becomes the content that this diff is of.
pub(super) async fn tab(
    api: &impl Api,
    open @ Open { params, slug, .. }: Open<'_>,
    shown: &mut Vec<ObjectId>,
) -> Drawn {
    let (wanted, since_review) = (params.file.unwrap_or(0), params.since == Some(true));
    let offset = wanted / FILES_LISTED * FILES_LISTED;
    let afresh = |since| Params { since, split: params.split, ..Params::default() }.at(&address::tab(slug, "changes"));
    let asked =
        ListChanges { card: open.card(), since_review, diff: params.diff.clone(), offset, limit: Some(FILES_LISTED) };
    let list = match api.serve(asked).await {
        Err(refusal) if params.diff.is_some() && refusal.code == Code::NotFound => {
            let said = html! { "The work has changed several times since. " a.link href=(afresh(params.since)) { "Show it as it is now" } };
            return Ok(empty("file", "That diff is no longer kept", said));
        }
        list => list?,
    };
    *shown = list.snapshots.iter().map(|snapshot| snapshot.commit.clone()).collect();
    let Some(file) = list.files.get(wanted - offset) else {
        let said = match (list.total, since_review) {
            (0, true) => "Nothing has changed since you last decided on this card.",
            (0, false) => "The card changes no file.",
            _ => "The diff has no such file.",
        };
        return Ok(empty(
            "file",
            "No changes to show",
            html! { (said) @if since_review || list.total > 0 { " " a.link href=(afresh(None)) { "Show the whole diff" } } },
        ));
    };
    let step = Step { open, list: &list, file, position: wanted };
    let is_split = params.split == Some(true);
    let layout = |split: bool, text| {
        html! {
            a id={ "layout-" (text) } href=(step.address(&Params { split: split.then_some(true), ..step.params(wanted) }))
                aria-current=[(split == is_split).then_some("true")] data-key=[(split != is_split).then_some("v")] { (text) }
        }
    };
    Ok(html! {
        #diff-bar.toolbar data-pin=[step.is_under_review().then(|| format!("diff={}", list.diff))] {
            span { (counted(list.total, "file")) " " (counts(list.added, list.removed)) }
            @if step.is_under_review() { progress value=(list.approved) max=(list.total) aria-label="Files approved" {} span.muted { (list.approved) " approved" } }
            .spacer {}
            a #since.toggle href=(afresh((!since_review).then_some(true))) role="switch" aria-checked=(since_review) { span.switch {} span { span.wide-only { "Only what changed " } "since I looked" } }
            .segments role="group" aria-label="Layout" { (layout(false, "Unified")) (layout(true, "Split")) }
        }
        @if list.is_handed_in == Some(false) && step.is_under_review() {
            p #not-handed-in.banner { (Tone::Warn.icon()) span { "This is not the content that was last handed in. Approving covers only what you see here." } a.button.small href=(afresh(params.since)) { "Show the work as it is now" } }
        }
        #browser.browser {
            (files(&step, offset))
            section.reader id={ "file-" (list.diff) "-" (wanted) } aria-label="Diff" {
                (file_heading(&step))
                .code-scroll id={ "lines-" (list.diff) "-" (wanted) "-" (params.page.unwrap_or(0)) } tabindex="0" role="group" aria-label="Lines" { (diff::draw(api, &step).await?) }
            }
        }
    })
}

fn counts(added: u64, removed: u64) -> Html {
    html! { span.counts { span.good { "+" (added) } " " span.bad { "−" (removed) } } }
}

fn verdict(decision: FileDecision) -> (Tone, &'static str) {
    match decision {
        FileDecision::Approve => (Tone::Good, "Approved"),
        FileDecision::Revise => (Tone::Warn, "Sent back"),
        FileDecision::RolledBack => (Tone::Bad, "Rolled back"),
        FileDecision::Skip => (Tone::Off, "Skipped"),
    }
}

fn files(step @ Step { list, .. }: &Step, offset: usize) -> Html {
    let folder = |file: &FileRow| {
        let repo = if list.snapshots.len() > 1 { folder_name(&file.change.key.repo) + "/" } else { String::new() };
        repo + file.change.key.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    };
    html! {
        nav #files.file-list aria-label="Files" {
            @if offset > 0 { a.button.quiet.more href=(step.address(&step.params(offset - FILES_LISTED))) { "Previous " (FILES_LISTED) } }
            @for (at, file) in list.files.iter().enumerate() {
                @if at.checked_sub(1).map_or(String::new(), |before| folder(&list.files[before])) != folder(file) { p.folder { (exactly(&folder(file))) "/" } }
                @let (position, change) = (offset + at, &file.change);
                a id={ "file-" (position) } href=(step.address(&step.params(position))) aria-current=[(position == step.position).then_some("true")]
                    tabindex=[(position != step.position).then_some("-1")] data-show[position == step.position] {
                    @match file.verdict.map(verdict) {
                        Some((tone, text)) => span title=(text) { (tone.icon()) span.hidden { (text) } },
                        None => span.kind.(change.kind) title=(change.kind) { (change.kind.as_str()[..1].to_uppercase()) },
                    }
                    span.line { (exactly(change.key.path.rsplit('/').next().unwrap_or_default())) }
                    (counts(change.added, change.removed))
                }
            }
            @if offset + FILES_LISTED < list.total {
                a.button.quiet.more href=(step.address(&step.params(offset + FILES_LISTED))) { (list.total - offset - FILES_LISTED) " more" }
            }
        }
    }
}

fn file_heading(step @ Step { open, list, file, position }: &Step) -> Html {
    let (change, is_last) = (&file.change, position + 1 == list.total);
    let next = step.address(&step.params((position + 1).min(list.total - 1)));
    let judge = |decision| {
        post(JudgeFile {
            card: open.card(),
            path: step.whole_path(),
            decision,
            note: String::new(),
            diff: Some(list.diff.clone()),
        })
        .then(next.clone())
    };
    let code = Params { path: Some(step.whole_path()), diff: Some(list.diff.clone()), ..Params::default() }
        .at(&address::tab(open.slug, "code"));
    html! {
        header.reader-head {
            span.line {
                @if let Some(old) = &change.old_path { span.muted { (exactly(old)) " → " } }
                @if change.kind == ChangeKind::Deleted { code { (exactly(&change.key.path)) } } @else { a.chip href=(code) { (exactly(&change.key.path)) } }
                @if change.kind != ChangeKind::Modified { span.muted { " " (change.kind) } }
                @if let Some((tone, text)) = file.verdict.map(verdict) { " " (tone.pill(text)) }
            }
            .stepper {
                span.muted { (position + 1) " of " (list.total) }
                @if *position > 0 { a #previous-file.button.quiet.square href=(step.address(&step.params(position - 1))) data-key="p" aria-label="Previous file" { (icon("up")) } }
                @if !is_last { a #next-file.button.quiet.square href=(next) data-key="n" aria-label="Next file" { (icon("chevron")) } }
                @if step.is_under_review() {
                    (judge(FileDecision::Skip).key("s").button("skip-file", "button", "Skip"))
                    button #send-file-back.button type="button" data-reveal={ "send-back-" (position) } data-key="b" { "Send back" (hint("b")) }
                    (judge(FileDecision::Approve).key("a").button("approve-file", "button", if is_last { "Approve file" } else { "Approve & next" }))
                }
            }
        }
        @if step.is_under_review() {
            details.drawer id={ "send-back-" (position) } {
                summary hidden { "Send back" }
                (judge(FileDecision::Revise).form(&format!("revise-{}-{}", open.slug.number, change.key.path), "inline", html! {
                    input name="note" autocomplete="off" aria-label="What should change" placeholder="What should change in this file?";
                    button.button.primary name="decision" value=(FileDecision::Revise) { "Revise" }
                    button.button name="decision" value=(FileDecision::RolledBack) { "Roll back" }
                }))
            }
        }
    }
}
