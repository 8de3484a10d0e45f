//! Points survive being written as text, and comments stay with their lines.

use grid_core::{ObjectId, review::*};
use proptest::{prelude::*, sample::select};

use crate::seeded;

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_point_reads_back_as_it_was_written(
        severity in select(Severity::ALL),
        headline in "[A-Za-zé][a-z é,'`]{0,30}[a-z]",
        detail in "[A-Z][a-z .()]{0,30}[a-z.]",
        place in proptest::option::of(("[a-z/ ]{0,9}[a-z]\\.rs", 1..999_u32)),
    ) {
        let (file, line) = place.unzip();
        let point = Point { file, line, ..Point::new(severity, &headline, &detail) }.checked().unwrap();
        prop_assert_eq!(Point::read(&point.to_string()), Some(point));
    }

    #[test]
    fn any_bullet_is_read_or_left_without_a_panic(text in "(\\[critical\\]|\\*\\*minor\\*\\*|important:)?[ .!?():*`aAé7]{0,20}") {
        prop_assert!(Point::read(&text).is_none_or(|point| !point.headline.is_empty()));
    }

    #[test]
    fn a_comment_stays_with_a_line_that_is_kept(edits in prop::collection::vec((0..3_u32, 0..3_u32), 1..8), chosen in any::<prop::sample::Index>()) {
        // Each edit removes and adds some lines, and is followed by one line that is kept.
        let (mut old, mut new, mut hunks, mut kept) = (1, 1, Vec::new(), Vec::new());
        for (removed, added) in edits {
            let header = format!("@@ -{},{removed} +{},{added} @@", old - u32::from(removed == 0), new - u32::from(added == 0));
            hunks.extend(Hunk::read(&header).filter(|_| removed + added > 0));
            kept.push((old + removed, new + added));
            (old, new) = (old + removed + 1, new + added + 1);
        }
        let (was, is) = *chosen.get(&kept);
        let (repo, commit, path, text) = (Default::default(), ObjectId(String::new()), String::new(), String::new());
        let mut comment = Comment { repo, commit, path, line: was, text, is_outdated: false, is_sent: false };
        comment.follow(&hunks);
        prop_assert_eq!((comment.line, comment.is_outdated), (is, false));
    }
}
