//! The headings of a card's body, as CommonMark reads them.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// A heading, and the text up to the next heading of any level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub level: u8,
    /// Without markup.
    pub heading: String,
    /// Where the heading's line starts.
    pub start: usize,
    pub text: Range<usize>,
}

impl Section {
    pub fn is_named(&self, name: &str) -> bool {
        self.heading.trim_end_matches(':').trim_end().eq_ignore_ascii_case(name)
    }
}

/// Every section, in order. A heading inside a code block, a quote or a list is only text.
pub fn sections(body: &str) -> Vec<Section> {
    let mut found: Vec<Section> = Vec::new();
    let (mut depth, mut in_heading) = (0_usize, false);
    for (event, span) in Parser::new(body).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) if depth == 0 => {
                let start = body[..span.start].trim_end_matches(' ').len();
                found.last_mut().into_iter().for_each(|previous| previous.text.end = start);
                found.push(Section { level: level as u8, heading: String::new(), start, text: span.end..body.len() });
                in_heading = true;
            }
            Event::End(TagEnd::Heading(_)) if in_heading => in_heading = false,
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            Event::Text(text) | Event::Code(text) if in_heading => {
                found
                    .last_mut()
                    .into_iter()
                    .for_each(|section| section.heading += &text.replace(char::is_whitespace, " "));
            }
            Event::SoftBreak if in_heading => found.last_mut().into_iter().for_each(|s| s.heading.push(' ')),
            _ => {}
        }
    }
    found
}

/// The span of the last heading of that name, with its subsections.
pub fn last_block(body: &str, name: &str) -> Option<Range<usize>> {
    let sections = sections(body);
    let position = sections.iter().rposition(|section| section.level <= 2 && section.is_named(name))?;
    let block = &sections[position];
    let after = sections[position + 1..].iter().find(|section| section.level <= block.level.max(2));
    Some(block.start..after.map_or(body.len(), |section| section.start))
}

/// `body` with one more bullet in its block of that name, which is added if there is none.
pub fn with_item(body: &str, name: &str, item: &str) -> String {
    match last_block(body, name) {
        Some(block) => {
            let (before, after) = (sealed(&body[..block.end]), &body[block.end..]);
            format!("{}\n- {item}\n{}{after}", before.trim_end(), if after.is_empty() { "" } else { "\n" })
        }
        None => format!("{}## {name}\n\n- {item}\n", sealed(body)),
    }
}

/// `text` ending in a blank line, with a code fence or comment that it left open closed, so that a heading can follow.
pub fn sealed(text: &str) -> String {
    let text = text.trim_end();
    if text.is_empty() {
        return String::new();
    }
    let probe = format!("{text}\n\n# next\n");
    let open = Parser::new(&probe).into_offset_iter().find_map(|(event, span)| match event {
        _ if span.end < probe.len() => None,
        Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) => {
            let fence = probe[span].trim_start();
            Some(fence.chars().take_while(|mark| fence.starts_with(*mark)).collect())
        }
        Event::Start(Tag::HtmlBlock) => Some(html_closer(&probe[span]).to_owned()),
        _ => None,
    });
    open.map_or_else(|| format!("{text}\n\n"), |closer| format!("{text}\n{closer}\n\n"))
}

/// What ends each kind of HTML block that a blank line does not.
fn html_closer(block: &str) -> &'static str {
    let closers = [
        ("<!--", "-->"),
        ("<?", "?>"),
        ("<![cdata[", "]]>"),
        ("<!", "<!-- -->"),
        ("<script", "</script>"),
        ("<style", "</style>"),
        ("<textarea", "</textarea>"),
    ];
    let block = block.trim_start().to_lowercase();
    closers.into_iter().find(|(opener, _)| block.starts_with(opener)).map_or("</pre>", |(_, closer)| closer)
}
