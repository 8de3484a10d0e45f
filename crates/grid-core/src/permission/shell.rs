//! The little that the rules read of a shell command. Any doubt counts against the command.

/// Whether this is one command and nothing more: no chain, redirection or substitution.
pub(super) fn is_single(command: &str) -> bool {
    let (mut quote, mut chars) = (None, command.chars().peekable());
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(chars.next()),
            (_, '`') => return false,
            (_, '$') if !chars.peek().is_some_and(|next| next.is_alphanumeric() || *next == ' ') => return false,
            (None, '\'' | '"') => quote = Some(c),
            (None, ';' | '&' | '|' | '<' | '>' | '(' | ')' | '#' | '\n') => return false,
            _ => {}
        }
    }
    quote.is_none()
}

/// The words of everything that looks like a command, less folders before the program and what only wraps it.
fn commands(text: &str) -> impl Iterator<Item = Vec<&str>> {
    const WRAPPERS: [&str; 13] =
        ["env", "npx", "exec", "time", "nohup", "command", "sh", "bash", "-c", "then", "do", "else", "{"];
    text.split([';', '&', '|', '(', ')', '`', '\n']).map(|command| {
        let words = command.split_whitespace().map(|word| word.trim_matches(['\'', '"']));
        let mut words: Vec<_> = words.skip_while(|word| word.contains('=') || WRAPPERS.contains(word)).collect();
        words.first_mut().into_iter().for_each(|program| *program = program.rsplit('/').next().unwrap_or_default());
        words
    })
}

/// Whether some command starts with the pattern's first word, and has its other words after that, in order.
pub(super) fn runs(text: &str, pattern: &str) -> bool {
    let is =
        |word: &str, wanted: &str| wanted.strip_suffix('*').map_or(word == wanted, |start| word.starts_with(start));
    let wanted = commands(pattern.trim_end_matches(" *")).next().unwrap_or_default();
    let has_pattern = |words: Vec<&str>| {
        let mut rest = words.iter();
        words.first().zip(wanted.first()).is_some_and(|(program, wanted)| is(program, wanted))
            && wanted.iter().all(|wanted| rest.any(|word| is(word, wanted)))
    };
    (!pattern.trim().is_empty() && text.trim() == pattern.trim())
        || (is_single(pattern) && commands(text).any(has_pattern))
}

pub(super) fn pushes(text: &str, bases: &[String]) -> bool {
    let names_base = |word: &&str| {
        let target = word.rsplit(':').next().unwrap_or_default().trim_start_matches('+');
        matches!(*word, "--all" | "--mirror" | "--branches")
            || bases.iter().any(|base| target.trim_start_matches("refs/heads/") == base)
    };
    commands(text)
        .any(|words| words.first() == Some(&"git") && words.iter().skip_while(|w| **w != "push").any(names_base))
}
