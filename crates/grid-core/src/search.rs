//! What a search matches. Cards and queries are both split into words here, so they agree.

/// Scripts written without spaces, in which each character counts as a word.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{2600}'..='\u{27bf}' | '\u{3040}'..='\u{9fff}' | '\u{1f300}'..='\u{3ffff}')
}

/// The text's words in lower case, with one space before and after each.
pub fn words(text: &str) -> String {
    fn end_word(out: &mut String) {
        if !out.ends_with(' ') {
            out.push(' ');
        }
    }
    let mut out = String::with_capacity(text.len() + 2);
    out.push(' ');
    for c in text.chars() {
        if c.is_ascii_alphanumeric() {
            out.push(c.to_ascii_lowercase());
        } else if stands_alone(c) {
            end_word(&mut out);
            out.push(c);
            out.push(' ');
        } else if c.is_alphanumeric() {
            out.extend(c.to_lowercase());
        } else {
            end_word(&mut out);
        }
    }
    end_word(&mut out);
    out
}

/// The searchable words of a card.
pub fn card_words(title: &str, body: &str) -> String {
    words(title) + &words(body)[1..]
}

/// Every term must match. A term is a run of words, and its last word may be the start of a longer one.
pub struct Query {
    pub terms: Vec<String>,
}

impl Query {
    pub fn new(typed: &str) -> Result<Self, crate::Refusal> {
        let terms = typed.split_whitespace().map(|term| words(term).trim().to_owned());
        let terms: Vec<_> = terms.filter(|term| !term.is_empty()).collect();
        if terms.is_empty() {
            return Err(crate::Refusal::usage("the search has no word in it", "search for letters or digits"));
        }
        Ok(Self { terms })
    }
}
