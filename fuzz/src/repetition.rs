//! Long inputs from short ones, so that a parser whose time grows with the square of its input meets the time limit.

use crate::{parts, target};

const LENGTH: usize = 128 << 10;

/// The input is another target's name, then its input. Text between `«` and `»` is repeated, with a count for `№`.
pub fn takes_no_longer_than_its_length(input: &str) {
    let [name, pattern] = parts(input);
    let Some(target) = target(name).filter(|_| name != "repetition") else { return };
    let (mut pieces, share) = (pattern.split('«'), LENGTH / pattern.matches('«').count().max(1));
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (repeated, rest) = piece.split_once('»').unwrap_or(("", piece));
        text.extend((0..share / repeated.len().max(1)).map(|count| repeated.replace('№', &count.to_string())));
        text += rest;
    }
    target(&text);
}
