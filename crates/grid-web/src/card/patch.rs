//! Reads one file's part of a patch into rows, and finds the words that differ between paired lines.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

const PAIR_CAP_BYTES: usize = 600;

/// A line of either version, or of both.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line<'a> {
    pub old: Option<u32>,
    pub new: Option<u32>,
    pub text: &'a str,
    pub lacks_line_end: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Hunk<'a> {
    /// The numbers that its first lines have, or would have.
    pub old_start: u32,
    pub new_start: u32,
    /// What git names as the enclosing function.
    pub heading: &'a str,
    pub lines: Vec<Line<'a>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Patch<'a> {
    /// The lines of the header that give a file's mode.
    pub modes: Vec<&'a str>,
    pub hunks: Vec<Hunk<'a>>,
}

fn header(line: &str) -> Option<Hunk<'_>> {
    let (ranges, heading) = line.strip_prefix("@@ -")?.split_once(" @@")?;
    let (old, new) = ranges.split_once(" +")?;
    // An empty range names the line before it.
    let start =
        |range: &str| range.split(',').next()?.parse::<u32>().ok()?.checked_add(u32::from(range.ends_with(",0")));
    Some(Hunk { old_start: start(old)?, new_start: start(new)?, heading: heading.trim(), lines: Vec::new() })
}

impl<'a> Patch<'a> {
    pub fn read(text: &'a str) -> Self {
        let (mut patch, mut in_hunk, mut old, mut new) = (Self::default(), false, 0, 0);
        for line in text.split_terminator('\n') {
            if let Some(hunk) = header(line) {
                (in_hunk, old, new) = (true, hunk.old_start, hunk.new_start);
                patch.hunks.push(hunk);
                continue;
            }
            in_hunk &= !line.starts_with("diff ");
            let Some(hunk) = patch.hunks.last_mut().filter(|_| in_hunk) else {
                let is_mode = ["old mode", "new mode", "new file mode"].iter().any(|start| line.starts_with(start));
                patch.modes.extend((is_mode && line != "new file mode 100644").then_some(line));
                continue;
            };
            let (mark, text) = line.split_at_checked(1).unwrap_or((" ", ""));
            if mark == "\\" {
                hunk.lines.last_mut().into_iter().for_each(|last| last.lacks_line_end = true);
                continue;
            }
            let take =
                |count: &mut u32, is_its: bool| is_its.then(|| std::mem::replace(count, count.saturating_add(1)));
            hunk.lines.push(Line {
                old: take(&mut old, mark != "+"),
                new: take(&mut new, mark != "-"),
                text,
                lacks_line_end: false,
            });
        }
        patch
    }
}

fn words(line: &str) -> Vec<&str> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let mut starts: Vec<_> = line
        .char_indices()
        .filter(|(at, c)| !(is_letter(*c) && line[..*at].ends_with(is_letter)))
        .map(|(at, _)| at)
        .collect();
    starts.push(line.len());
    starts.windows(2).map(|pair| &line[pair[0]..pair[1]]).collect()
}

/// What differs in each of two lines. Lines that have little in common get no marks, which would only be noise.
pub fn differences(old: &str, new: &str) -> [Vec<Range<usize>>; 2] {
    if old.len().max(new.len()) > PAIR_CAP_BYTES {
        return Default::default();
    }
    let sides = [words(old), words(new)];
    let mut marks: [Vec<Range<usize>>; 2] = Default::default();
    for change in capture_diff_slices(Algorithm::Myers, &sides[0], &sides[1])
        .iter()
        .filter(|change| change.tag() != DiffTag::Equal)
    {
        for (side, range) in
            [change.old_range(), change.new_range()].into_iter().enumerate().filter(|(_, range)| !range.is_empty())
        {
            let offset = |word: usize| sides[side][..word].iter().map(|word| word.len()).sum::<usize>();
            let (start, end) = (offset(range.start), offset(range.end));
            // Two changed words with only a space or a sign between them read as one change.
            let joined = marks[side].pop_if(|last| last.end + 1 >= start);
            marks[side].push(joined.map_or(start, |last| last.start)..end);
        }
    }
    let marked: usize = marks.iter().flatten().map(Range::len).sum();
    if marked * 10 > (old.trim().len() + new.trim().len()) * 9 / 2 { Default::default() } else { marks }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_on_each_side_whatever_they_start_with() {
        let patch = Patch::read(
            "diff --git a/a b/a\nold mode 100644\n--- a/a\n+++ b/a\n@@ -3,2 +3,2 @@ fn f\n keep\n--- gone\n+++ come\r\n\\ No newline\n@@ -9,0 +10 @@\n+end\n",
        );
        let rows: Vec<_> = patch
            .hunks
            .iter()
            .flat_map(|hunk| &hunk.lines)
            .map(|line| (line.old, line.new, line.text, line.lacks_line_end))
            .collect();
        assert_eq!(
            rows,
            [
                (Some(3), Some(3), "keep", false),
                (Some(4), None, "-- gone", false),
                (None, Some(4), "++ come\r", true),
                (None, Some(10), "end", false)
            ]
        );
        assert_eq!(
            (patch.modes, patch.hunks[0].heading, patch.hunks[1].old_start),
            (vec!["old mode 100644"], "fn f", 10)
        );
    }

    #[test]
    fn only_the_changed_words_of_similar_lines_are_marked() {
        let (old, new) = ("let café = round(total);", "let café = floor(total, 2);");
        let [gone, come] = differences(old, new);
        assert_eq!(Vec::from_iter(gone.into_iter().map(|mark| &old[mark])), ["round"]);
        assert_eq!(Vec::from_iter(come.into_iter().map(|mark| &new[mark])), ["floor", ", 2"]);
        assert_eq!(differences("one thing", "something else entirely"), [vec![], vec![]]);
    }
}
