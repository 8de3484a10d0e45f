//! The Code tab: one of the card's own files, folders or logs.

use grid_api::{Content, FilePage, ReadFile};
use grid_core::text::{folder_name, size};
use maud::{Html, html};

use super::{Open, stream};
use crate::{
    Api, Drawn,
    address::{self, Params},
    highlight::Painter,
    parts::{empty, exactly, icon},
};

const LINES_PER_PAGE: usize = 2000;
const NAMES_LISTED: usize = 2000;

pub(super) async fn tab(api: &impl Api, open @ Open { slug, params, .. }: Open<'_>) -> Drawn {
    if let Some(name) = &params.log {
        let log = stream::whole(api, slug, Params { log: Some(name.clone()), ..Params::default() }).await?;
        return Ok(
            html! { section #log.reader aria-label="Log" { header.reader-head { (icon("file")) code { (name) } } (log) } },
        );
    }
    let read = |path: String| api.serve(ReadFile { card: open.card(), path, diff: params.diff.clone() });
    let file = read(params.path.clone().unwrap_or_default()).await?;
    let folder = match &file.content {
        Content::Folder { .. } => file.clone(),
        _ => read(file.repo.join(&file.path).with_file_name("").display().to_string()).await?,
    };
    // With one repository, an address need not say which.
    let link = |path: &str| {
        let path = if file.repos.len() > 1 { file.repo.join(path).display().to_string() } else { path.into() };
        Params { path: Some(path), diff: params.diff.clone(), ..Params::default() }.at(&address::tab(slug, "code"))
    };
    let crumbs = file.path.split_inclusive('/').scan(0, |end, part| {
        *end += part.len();
        Some((part.trim_end_matches('/'), &file.path[..*end]))
    });
    Ok(html! {
        #browser.browser.at-folder[matches!(file.content, Content::Folder { .. })] {
            nav #names.file-list aria-label="Files" {
                @for repo in file.repos.iter().filter(|repo| **repo != file.repo) {
                    a href=(address::code(slug, &repo.to_string_lossy(), None)) { (icon("branch")) span.line { (folder_name(repo)) } }
                }
                (names(&folder, &file.path, link))
            }
            section.reader id={ "code-" (file.path) } aria-label="File" {
                header.reader-head { span.line.crumbs {
                    a href=(link("")) { (folder_name(&file.repo)) }
                    @for (name, path) in crumbs { " / " a href=(link(path)) { (exactly(name)) } }
                } }
                .code-scroll tabindex="0" role="group" aria-label="Lines" {
                    @match &file.content {
                        Content::Text { text } => (lines(open, &file.path, text)),
                        Content::Opaque { bytes } => (empty("file", "Binary, or too large to show", size(*bytes))),
                        Content::Folder { .. } => (empty("folder", "Choose a file", "These are the card's files as git sees them, uncommitted work included.")),
                    }
                }
            }
        }
    })
}

fn names(folder: &FilePage, current: &str, link: impl Fn(&str) -> String) -> Html {
    let Content::Folder { names } = &folder.content else { return html! {} };
    let (mut names, here) = (Vec::from_iter(names), folder.path.trim_end_matches('/'));
    names.sort_by_key(|name| !name.ends_with('/'));
    html! {
        div data-list {
            @if !here.is_empty() { a href=(link(here.rsplit_once('/').map_or("", |(above, _)| above))) data-item aria-label="Folder above" { (icon("up")) span.line { ".." } } }
            @for name in names.iter().take(NAMES_LISTED) {
                @let path = if here.is_empty() { name.to_string() } else { format!("{here}/{name}") };
                a id={ "name-" (path) } href=(link(&path)) data-item aria-current=[(path == current).then_some("true")] data-show[path == current] {
                    (icon(if name.ends_with('/') { "folder" } else { "file" })) span.line { (exactly(name.trim_end_matches('/'))) }
                }
            }
        }
        @if names.len() > NAMES_LISTED { p.muted.more { "and " (names.len() - NAMES_LISTED) " more" } }
    }
}

fn lines(Open { slug, params, .. }: Open, path: &str, text: &str) -> Html {
    let (mut painter, count) = (Painter::for_file(path), text.lines().count());
    let first =
        (params.line.unwrap_or(1).max(1) as usize - 1).min(count.saturating_sub(1)) / LINES_PER_PAGE * LINES_PER_PAGE;
    let turn_to = |line: usize, text: &str| {
        html! {
            a.button.more href=(Params { line: Some(line as u32), ..params.clone() }.at(&address::tab(slug, "code"))) { (text) }
        }
    };
    html! {
        @if first > 0 { (turn_to(first, "Earlier lines")) }
        table.code role="presentation" {
            colgroup { col.n; col; }
            tbody { @for (line, number) in text.lines().zip(1..).skip(first).take(LINES_PER_PAGE) {
                @let is_meant = params.line == Some(number);
                tr.meant[is_meant] id=[is_meant.then(|| format!("line-{number}"))] data-show[is_meant] { td.n { (number) } td.text { (painter.line(line, &[])) } }
            } }
        }
        @if first + LINES_PER_PAGE < count { (turn_to(first + LINES_PER_PAGE + 1, &format!("{} more lines", count - first - LINES_PER_PAGE))) }
    }
}
