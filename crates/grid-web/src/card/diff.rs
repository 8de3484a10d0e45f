//! One file's diff, unified or split, with its folded context and its comments.

use grid_api::*;
use grid_core::text::size;
use grid_core::{office::Format, text::counted};
use maud::{Html, html};

use super::{
    changes::Step,
    patch::{Line, Patch, differences},
    review::comment_state,
};
use crate::{
    Api, Drawn,
    action::post,
    address::Params,
    highlight::Painter,
    parts::{empty, exactly, icon},
};

const PATCH_CAP_BYTES: usize = 8 << 20;
const ROWS_PER_PAGE: usize = 1500;
/// Colours depend on all the lines above, but a longer gap is not worth reading only for that.
const LONGEST_GAP_READ: usize = 1500;

enum Row<'a> {
    Line(Line<'a>),
    /// Unchanged lines that are folded away. They are empty where the file cannot be read.
    Gap {
        number: usize,
        count: usize,
        lines: &'a [&'a str],
        heading: &'a str,
    },
}

/// A line as it is drawn.
struct Cell<'a> {
    line: &'a Line<'a>,
    code: Html,
}

pub(super) async fn draw(api: &impl Api, step @ Step { open, list, file, .. }: &Step<'_>) -> Drawn {
    let (change, diff) = (&file.change, list.diff.clone());
    if change.is_binary {
        return Ok(empty("file", "A binary file", file.size.map(size).unwrap_or_default()));
    }
    let (mut text, mut next) = (String::new(), Some(change.start));
    while let Some(start) = next.filter(|_| text.len() < PATCH_CAP_BYTES) {
        let page = api.serve(ReadPatch { card: open.card(), diff: diff.clone(), start, end: Some(change.end) }).await?;
        (text, next) = (text + &page.text, page.next);
    }
    let whole = match api.serve(ReadFile { card: open.card(), path: step.whole_path(), diff: Some(diff.clone()) }).await
    {
        Ok(FilePage { content: Content::Text { text }, .. }) if next.is_none() => text,
        _ => String::new(),
    };
    let mut comments = api.serve(ListComments { card: open.card(), diff }).await?.comments;
    comments.retain(|comment| (&comment.repo, &comment.path) == (&change.key.repo, &change.key.path));

    let (patch, file_lines) = (Patch::read(&text), Vec::from_iter(whole.split_terminator('\n')));
    let opened: Vec<usize> =
        open.params.open.iter().flat_map(|open| open.split('.')).filter_map(|gap| gap.parse().ok()).collect();
    let rows = lay_out(&patch, &file_lines, &opened, &comments);
    let pages = rows.len().div_ceil(ROWS_PER_PAGE);
    let page = open.params.page.unwrap_or(0).min(pages.saturating_sub(1));
    // Where every line ends in CR, that is said once.
    let lines = || patch.hunks.iter().flat_map(|hunk| &hunk.lines).filter(|line| !line.lacks_line_end);
    let is_crlf = lines().next().is_some() && lines().all(|line| line.text.ends_with('\r'));
    let table = Table { step, comments, opened, is_crlf, is_split: open.params.split == Some(true) };
    let turn_to = |page: usize, text: &str| html! { a.button.more href=(step.address(&Params { page: Some(page), ..table.params() })) { (text) } };
    Ok(html! {
        @for mode in &patch.modes { p.aside { code { (mode) } } }
        @if is_crlf { p.aside { "These lines end in CRLF." } }
        @if page > 0 { (turn_to(page - 1, "Earlier lines")) }
        @if rows.is_empty() { p.aside { "No line changes." } }
        (table.draw(rows.chunks(ROWS_PER_PAGE).nth(page).unwrap_or_default()))
        @if page + 1 < pages { (turn_to(page + 1, &format!("Page {} of {pages}. Show the next", page + 1))) }
        @else if next.is_some() { p.aside { "The diff is cut here, at 8 MiB. " code { "grid card diff " (open.slug) } " prints all of it." } }
    })
}

/// The hunks, with the gaps around them. A gap is unfolded if it was asked for or has a comment in it.
fn lay_out<'a>(patch: &Patch<'a>, file: &'a [&'a str], opened: &[usize], comments: &[Comment]) -> Vec<Row<'a>> {
    let (mut rows, mut old, mut new) = (Vec::new(), 1, 1);
    for (number, hunk) in patch.hunks.iter().map(Some).chain([None]).enumerate() {
        let end = hunk.map_or(file.len() as u32 + 1, |hunk| hunk.new_start).max(new);
        let lines = file.get(new as usize - 1..end as usize - 1).unwrap_or_default();
        if !lines.is_empty()
            && (opened.contains(&number) || comments.iter().any(|comment| (new..end).contains(&comment.line)))
        {
            let line = |(text, at): (&&'a str, u32)| {
                Row::Line(Line { old: Some(old + at), new: Some(new + at), text, lacks_line_end: false })
            };
            rows.extend(lines.iter().zip(0..).map(line));
        } else if end > new {
            rows.push(Row::Gap {
                number,
                count: (end - new) as usize,
                lines,
                heading: hunk.map_or("", |hunk| hunk.heading),
            });
        }
        let Some(hunk) = hunk else { break };
        rows.extend(hunk.lines.iter().cloned().map(Row::Line));
        old = hunk.old_start + hunk.lines.iter().filter(|line| line.old.is_some()).count() as u32;
        new = hunk.new_start + hunk.lines.iter().filter(|line| line.new.is_some()).count() as u32;
    }
    rows
}

struct Table<'a> {
    step: &'a Step<'a>,
    comments: Vec<Comment>,
    opened: Vec<usize>,
    is_crlf: bool,
    is_split: bool,
}

impl Table<'_> {
    fn params(&self) -> Params {
        let Params { open, page, .. } = self.step.open.params.clone();
        Params { open, page, ..self.step.params(self.step.position) }
    }

    fn draw(&self, rows: &[Row]) -> Html {
        let fresh = Painter::for_file(&self.step.file.change.key.path);
        let mut painter = fresh.clone();
        let is_change = |row: &Row| matches!(row, Row::Line(line) if line.old.is_none() || line.new.is_none());
        let mut drawn = Vec::new();
        for run in rows.chunk_by(|a, b| is_change(a) && is_change(b)) {
            if let [Row::Gap { number, count, lines, heading }] = run {
                match lines.len() {
                    1..=LONGEST_GAP_READ => lines.iter().for_each(|line| drop(painter.read(line))),
                    _ => painter = fresh.clone(),
                }
                drawn.push(self.gap(*number, *count, !lines.is_empty(), heading));
                continue;
            }
            let lines = run.iter().filter_map(|row| if let Row::Line(line) = row { Some(line) } else { None });
            let (gone, come): (Vec<_>, Vec<_>) = lines.partition(|line| line.new.is_none());
            let marks: Vec<_> = gone.iter().zip(&come).map(|(old, new)| differences(old.text, new.text)).collect();
            let paint = |side: usize, lines: &[&'_ Line], painter: &mut Painter| -> Vec<Html> {
                let one = |(at, line): (usize, &&Line)| {
                    let text = line.text.strip_suffix('\r').filter(|_| self.is_crlf).unwrap_or(line.text);
                    painter.line(text, marks.get(at).map_or(&[], |pair| &pair[side]))
                };
                lines.iter().enumerate().map(one).collect()
            };
            let old_code = if gone.is_empty() { Vec::new() } else { paint(0, &gone, &mut painter.clone()) };
            let new_code = paint(1, &come, &mut painter);
            let [gone, come] = [(gone, old_code), (come, new_code)].map(|(lines, code)| {
                Vec::from_iter(lines.into_iter().zip(code).map(|(line, code)| Cell { line, code }))
            });
            if !self.is_split {
                drawn.extend(gone.iter().chain(&come).map(|cell| self.row(Some(cell), html! { td.n { @if let Some(old) = cell.line.old { (old) } } (side(Some(cell), cell.line.new)) })));
                continue;
            }
            for at in 0..gone.len().max(come.len()) {
                let right = come.get(at);
                let left = gone.get(at).or(right.filter(|cell| cell.line.old.is_some()));
                let cells = html! { (side(left, left.and_then(|cell| cell.line.old))) (side(right, right.and_then(|cell| cell.line.new))) };
                drawn.push(self.row(right.or(left), cells));
            }
        }
        html! {
            table.code.split[self.is_split].reviewable[self.step.is_under_review()] role="presentation" {
                colgroup { col.n; @if self.is_split { col; } col.n; col; }
                tbody data-list { @for row in drawn { (row) } }
            }
        }
    }

    fn width(&self) -> usize {
        3 + usize::from(self.is_split)
    }

    fn gap(&self, number: usize, count: usize, can_open: bool, heading: &str) -> Html {
        let open = Vec::from_iter(self.opened.iter().chain([&number]).map(usize::to_string)).join(".");
        let text = counted(count, "unchanged line");
        html! {
            tr.gap id={ "gap-" (number) } { td colspan=(self.width()) {
                @if can_open { button type="button" data-item data-set={ "open=" (open) } { (icon("unfold")) (text) } } @else { span { (text) } }
                code { (exactly(heading)) }
            } }
        }
    }

    fn row(&self, cell: Option<&Cell>, cells: Html) -> Html {
        let (line, open) = (cell.map(|cell| cell.line.clone()).unwrap_or_default(), self.step.open);
        let id = line.new.map_or_else(|| format!("old-{}", line.old.unwrap_or(0)), |new| format!("new-{new}"));
        let is_text = Format::of(&self.step.file.change.key.path).is_none();
        let commentable = line.new.filter(|_| is_text && self.step.is_under_review());
        let comments: Vec<_> = self.comments.iter().filter(|comment| Some(comment.line) == line.new).collect();
        let writing = commentable.filter(|new| open.params.comment == Some(*new));
        html! {
            tr id=(id) class=(kind(&line)) data-item tabindex="-1" data-comment=[commentable] { (cells) }
            @if !comments.is_empty() || writing.is_some() {
                tr.thread id={ (id) "-thread" } { td colspan=(self.width()) {
                    @for comment in comments { .comment { (open.prose.markdown(&comment.text)) (comment_state(comment)) } }
                    @if let Some(line) = writing { (self.comment_form(line)) }
                } }
            }
        }
    }

    fn comment_form(&self, line: u32) -> Html {
        let Step { open, list, file, .. } = self.step;
        let request = CommentOnLine {
            card: open.card(),
            path: self.step.whole_path(),
            line,
            text: String::new(),
            diff: Some(list.diff.clone()),
        };
        let id = format!("comment-{}-{}-{line}", open.slug.number, file.change.key.path);
        post(request).then(self.step.address(&self.params())).form(&id, "stack comment", html! {
            textarea name="text" rows="3" required autofocus aria-label={ "Comment on line " (line) } placeholder="The builder gets this when you send the card back." data-images {}
            footer { .spacer {} button.button.quiet type="reset" data-set="comment=" { "Cancel" } button.button.primary { "Comment" } }
        })
    }
}

fn kind(line: &Line) -> &'static str {
    match (line.old, line.new) {
        (None, _) => "add",
        (_, None) => "del",
        _ => "same",
    }
}

fn side(cell: Option<&Cell>, number: Option<u32>) -> Html {
    let class = cell.map_or("void", |cell| kind(cell.line));
    html! {
        td.n.(class) { @if let Some(number) = number { (number) } }
        td.text.(class) { @if let Some(cell) = cell { (cell.code) @if cell.line.lacks_line_end { span.unseen { "no line end" } } } }
    }
}
