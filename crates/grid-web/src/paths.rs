//! Finds the file paths in what people and agents write.

use std::ops::Range;

#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "astro", "bash", "c", "cc", "cfg", "cjs", "clj", "cmake", "conf", "cpp", "cs", "css", "csv", "dart", "erb", "erl", "ex",
    "exs", "go", "gradle", "graphql", "h", "hpp", "hs", "html", "ini", "ipynb", "java", "jl", "js", "json", "jsx", "kt",
    "less", "lock", "lua", "md", "mdx", "mjs", "ml", "mod", "nix", "php", "pl", "png", "prisma", "proto", "py", "rb", "rs",
    "rst", "scala", "scss", "sh", "sql", "svelte", "svg", "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "wit", "xml",
    "yaml", "yml", "zig",
];
const NAMES: [&str; 7] =
    ["Makefile", "Dockerfile", "Gemfile", "Justfile", "Jenkinsfile", ".gitignore", ".gitattributes"];
const PRODUCTS: [&str; 7] = ["Node.js", "Next.js", "Nuxt.js", "Vue.js", "React.js", "Three.js", "Express.js"];

#[derive(Debug, PartialEq, Eq)]
pub struct Found<'a> {
    /// With its line and column.
    pub span: Range<usize>,
    pub path: &'a str,
    pub line: Option<u32>,
}

/// In code, anything with a slash inside it counts; in prose that would take in `and/or`.
fn is_path(word: &str, is_code: bool) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let extension = name.rsplit_once('.').map(|(_, end)| end).filter(|end| end.starts_with(char::is_alphabetic));
    let first = word.split('/').next().unwrap_or(word);
    if word.contains("//")
        || word.contains([':', '=', '*', '$'])
        || [".com", ".org", ".net", ".io"].iter().any(|end| first.ends_with(end))
    {
        return false;
    }
    if !word.contains('/') {
        let is_known = extension.is_some_and(|end| EXTENSIONS.contains(&end) && name.len() > end.len() + 1);
        return NAMES.contains(&name) || (is_known && !PRODUCTS.contains(&name));
    }
    let is_relative_code = is_code && !word.starts_with(['/', '@']) && word.contains(char::is_alphabetic);
    extension.is_some() || NAMES.contains(&name) || is_relative_code
}

pub fn find(text: &str, is_code: bool) -> Vec<Found<'_>> {
    let (mut found, mut offset) = (Vec::new(), 0);
    let ends_word = |c: char| c.is_whitespace() || "`\"'<>,;|{}“”‘’".contains(c);
    for piece in text.split_inclusive(ends_word) {
        let opened = piece.rfind("](").map_or(piece, |at| &piece[at + 2..]).trim_start_matches(['(', '[']);
        let start = offset + piece.len() - opened.len();
        offset += piece.len();
        let word = opened.trim_end_matches(|c| ends_word(c) || ".:!?)]".contains(c));
        let (path, place) = word.split_once(':').unwrap_or((word, ""));
        let line = place.split([':', '-']).next().and_then(|line| line.parse().ok());
        if !place.starts_with("//") && path.len() < 1024 && is_path(path, is_code) {
            let is_numbered = line.is_some() && place.chars().all(|c| c.is_ascii_digit() || ":-".contains(c));
            found.push(Found { span: start..start + if is_numbered { word.len() } else { path.len() }, path, line });
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(text: &str, is_code: bool) -> Vec<&str> {
        find(text, is_code).into_iter().map(|found| &text[found.span]).collect()
    }

    #[test]
    fn paths_are_found_without_their_punctuation() {
        let text = "See src/tax.ts:41:7, (README.md), `.github/ci.yml` and /work/é/Makefile. Also app/[id]/page.tsx!";
        assert_eq!(
            spans(text, false),
            ["src/tax.ts:41:7", "README.md", ".github/ci.yml", "/work/é/Makefile", "app/[id]/page.tsx"]
        );
        assert_eq!(find("a.rs:12", false), [Found { span: 0..7, path: "a.rs", line: Some(12) }]);
    }

    #[test]
    fn ordinary_words_are_not_paths() {
        let text =
            "and/or e.g. 1.5/2.5 v1.2 Node.js console.log https://x.dev/a.js example.com/a.html GET /health *.rs .rs";
        assert_eq!(spans(text, false), [""; 0]);
        assert_eq!(spans("scripts/test --slow 1/2 /health", true), ["scripts/test"]);
    }
}
