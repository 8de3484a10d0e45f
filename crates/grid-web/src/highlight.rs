//! Syntax colours, as a few classes that both themes define.

use std::{ops::Range, path::Path, sync::LazyLock};

use maud::{Html, html};
use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxSet};

use crate::parts::exactly;

/// A longer line is data, and would only be slow.
const LINE_CAP_BYTES: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
/// The first that fits the innermost scope that has one.
static CLASSES: LazyLock<Vec<(Scope, &str)>> = LazyLock::new(|| {
    #[rustfmt::skip]
    let table = [
        ("comment", "tc"), ("string", "ts"), ("constant", "tn"), ("keyword.operator", ""), ("keyword", "tk"),
        ("storage", "tk"), ("variable.language", "tn"), ("variable.function", "tf"), ("entity.name.function", "tf"),
        ("support.function", "tf"), ("support.macro", "tf"), ("entity", "tt"), ("support", "tt"), ("markup.heading", "tf"),
        ("markup.raw", "ts"), ("markup.inserted", "ts"), ("markup.deleted", "tk"),
    ];
    table.into_iter().filter_map(|(scope, class)| Some((Scope::new(scope).ok()?, class))).collect()
});

/// Colours one file, a line at a time and in order.
#[derive(Clone, Default)]
pub struct Painter(Option<(ParseState, ScopeStack)>);

impl Painter {
    pub fn for_language(name: &str) -> Option<Self> {
        let name = name.split([' ', ',']).next().filter(|name| !name.is_empty())?;
        Some(Self(Some((ParseState::new(SYNTAXES.find_syntax_by_token(name)?), ScopeStack::new()))))
    }

    pub fn for_file(path: &str) -> Self {
        let names = [Path::new(path).file_name(), Path::new(path).extension()];
        names.into_iter().flatten().find_map(|name| Self::for_language(name.to_str()?)).unwrap_or_default()
    }

    /// Where each colour starts.
    pub fn read(&mut self, line: &str) -> Vec<(usize, &'static str)> {
        let Some((state, stack)) = self.0.as_mut().filter(|_| line.len() <= LINE_CAP_BYTES) else { return Vec::new() };
        let class = |stack: &ScopeStack| {
            let of =
                |scope: &Scope| CLASSES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope)).map(|(_, class)| *class);
            stack.as_slice().iter().rev().find_map(of).unwrap_or("")
        };
        let mut starts = vec![(0, class(stack))];
        for (at, change) in state.parse_line(&format!("{line}\n"), &SYNTAXES).unwrap_or_default() {
            let _ = stack.apply(&change);
            starts.pop_if(|(last, _)| *last == at);
            starts.push((at, class(stack)));
        }
        starts.dedup_by_key(|(_, class)| *class);
        starts
    }

    /// `marks` are the parts that differ from the line's other version.
    pub fn line(&mut self, line: &str, marks: &[Range<usize>]) -> Html {
        let starts = self.read(line);
        let edges = starts.iter().map(|(at, _)| *at).chain(marks.iter().flat_map(|mark| [mark.start, mark.end]));
        let mut edges: Vec<_> = edges.filter(|at| line.is_char_boundary(*at)).chain([0, line.len()]).collect();
        edges.sort_unstable();
        edges.dedup();
        html! { @for span in edges.array_windows().map(|[start, end]| *start..*end) {
            @let class = starts.iter().rfind(|(at, _)| *at <= span.start).map_or("", |(_, class)| class);
            @let (is_marked, text) = (marks.iter().any(|mark| mark.contains(&span.start)), exactly(&line[span]));
            @if is_marked { mark class=(class) { (text) } } @else if class.is_empty() { (text) } @else { span class=(class) { (text) } }
        } }
    }
}
