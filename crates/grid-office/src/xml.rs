//! Reading a part as a tree that knows where each node stands, and writing by splicing.

use std::{borrow::Cow, ops::Range};

use grid_core::Refusal;
use quick_xml::{Reader, events::Event};
use roxmltree::{Document, Node};

use crate::damaged;

/// The tree's parser recurses.
const DEPTH_CAP: usize = 128;

pub fn check(text: &str) -> Result<(), String> {
    let (mut reader, mut depth) = (Reader::from_str(text), 0);
    loop {
        match reader.read_event().map_err(|error| error.to_string())? {
            Event::Start(_) if depth == DEPTH_CAP => return Err(format!("it is nested over {DEPTH_CAP} levels")),
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Eof if depth > 0 => return Err("it is cut short".into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

pub fn parse(text: &str) -> Result<Document<'_>, Refusal> {
    check(text).map_err(damaged)?;
    Document::parse(text).map_err(damaged)
}

/// By their local name, since the strict and the usual flavour differ in namespace.
pub fn all<'a, 'x>(node: Node<'a, 'x>, name: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.descendants().filter(move |found| found.tag_name().name() == name)
}

pub fn children<'a, 'x>(node: Node<'a, 'x>, name: &str) -> impl Iterator<Item = Node<'a, 'x>> {
    node.children().filter(move |found| found.tag_name().name() == name)
}

pub fn child<'a, 'x>(node: Node<'a, 'x>, name: &str) -> Option<Node<'a, 'x>> {
    children(node, name).next()
}

pub fn attribute<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    node.attributes().find(|found| found.name() == name).map(|found| found.value())
}

/// What the file writes before this element's name, such as `w:`.
pub fn prefix<'x>(node: Node<'_, 'x>) -> &'x str {
    let tag = &node.document().input_text()[node.range().start + 1..];
    let name = tag.split([' ', '\t', '\r', '\n', '/', '>']).next().unwrap_or_default();
    &name[..name.len() - node.tag_name().name().len()]
}

pub fn escaped(text: &str) -> Result<Cow<'_, str>, Refusal> {
    if text.contains(|c: char| (c < ' ' && c != '\t' && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}')) {
        return Err(Refusal::usage("an office file cannot hold a control character", "take it out of the new text"));
    }
    Ok(quick_xml::escape::partial_escape(text))
}

/// Changes to one part, which must not overlap.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, String)>);

impl Splices {
    pub fn replace(&mut self, range: Range<usize>, with: impl Into<String>) {
        self.0.push((range, with.into()));
    }

    pub fn insert(&mut self, at: usize, text: String) {
        self.replace(at..at, text);
    }

    /// Adds to the end of an element's content. Use it once for each element.
    pub fn append(&mut self, node: Node, text: &str) {
        let Range { start, end } = node.range();
        match &node.document().input_text()[start..end] {
            whole if whole.ends_with("/>") => {
                self.replace(end - 2..end, format!(">{text}</{}{}>", prefix(node), node.tag_name().name()))
            }
            whole => self.insert(start + whole.rfind('<').unwrap_or(0), text.into()),
        }
    }

    /// None if there are none. Insertions at one place keep their order.
    pub fn applied(mut self, text: &str) -> Option<String> {
        self.0.first()?;
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut spliced, mut at) = (String::with_capacity(text.len() + 1024), 0);
        for (range, with) in &self.0 {
            spliced.extend([&text[at..range.start], with]);
            at = range.end;
        }
        Some(spliced + &text[at..])
    }
}
