//! Words as they are matched: lower case, with identifiers taken apart and endings dropped.

#[rustfmt::skip]
const COMMON: [&str; 40] = [
    "a", "an", "and", "any", "are", "as", "at", "be", "before", "by", "can", "each", "for", "from", "has", "have", "in", "into", "is",
    "it", "its", "load", "no", "not", "of", "on", "one", "or", "so", "that", "the", "their", "this", "to", "use", "what", "when",
    "which", "with", "you",
];

pub fn for_each(text: &str, mut take: impl FnMut(&str)) {
    let (mut word, mut was_lower) = (String::new(), false);
    for c in text.chars().chain([' ']) {
        // These scripts have no spaces, so each character is a word.
        let stands_alone = matches!(c, '\u{3040}'..='\u{9fff}');
        if !word.is_empty() && (!c.is_alphanumeric() || (was_lower && c.is_uppercase()) || stands_alone) {
            take(stem(&word));
            word.clear();
        }
        match c {
            _ if stands_alone => take(c.encode_utf8(&mut [0; 4])),
            _ if c.is_ascii_alphanumeric() => word.push(c.to_ascii_lowercase()),
            _ if c.is_alphanumeric() => word.extend(c.to_lowercase()),
            _ => {}
        }
        was_lower = c.is_lowercase();
    }
}

fn stem(word: &str) -> &str {
    let stem = ["ies", "ing", "ed", "es", "s", "e", "y"]
        .iter()
        .find_map(|ending| word.strip_suffix(ending).filter(|stem| stem.len() > 2));
    let stem = stem.unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., one, other] if one == other && one.is_ascii() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// Those that say something, each once.
pub fn telling(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for_each(text, |word| {
        words.extend((word.len() > 1 && !COMMON.iter().any(|common| stem(common) == word)).then(|| word.to_owned()))
    });
    let mut seen = std::collections::HashSet::new();
    words.retain(|word| seen.insert(word.clone()));
    words
}
