//! What other programs print: git's patches, and Claude Code's stream.

use std::path::Path;

use grid_core::{
    ObjectId,
    review::{Comment, Hunk, Tried, concerns::Concerns},
};

use crate::{
    patch::{Patch, differences},
    wire::{self, Incoming, Request},
};

pub fn patch_keeps_its_lines(text: &str) {
    for hunk in Patch::read(text).hunks {
        assert!(hunk.lines.iter().all(|line| line.old.is_some() || line.new.is_some()));
        assert!(hunk.lines.iter().filter_map(|line| line.new).is_sorted());
        for pair in hunk.lines.windows(2).take(8) {
            for (marks, line) in differences(pair[0].text, pair[1].text).iter().zip(pair) {
                assert!(marks.iter().all(|mark| line.text.get(mark.clone()).is_some_and(|text| !text.is_empty())));
                assert!(marks.windows(2).all(|marks| marks[0].end <= marks[1].start));
            }
        }
    }

    let (repo, commit, path) = (Default::default(), ObjectId(String::new()), String::new());
    let mut comment = Comment { repo, commit, path, line: 7, text: String::new(), is_outdated: false, is_sent: false };
    comment.follow(&Vec::from_iter(text.lines().filter_map(Hunk::read)));
    assert!(comment.line >= 1);

    let (mut concerns, path) = (Concerns::default(), text.lines().next().unwrap_or_default());
    concerns.file(Some(path), None);
    text.lines().take(100).for_each(|line| concerns.line(path, line.starts_with('+'), line.get(1..).unwrap_or("")));
    assert!(Concerns::points([&concerns].into_iter()).iter().all(|point| !point.to_string().contains(['\n', '\r'])));
    Tried::of(1, text);
}

pub fn claude_line_is_read_or_skipped(line: &str) {
    match serde_json::from_str(line) {
        Ok(Incoming::Assistant { message } | Incoming::User { message }) => drop(message.content.text()),
        Ok(Incoming::ControlRequest {
            request: Request::HookCallback { input, .. } | Request::CanUseTool(input),
            ..
        }) => {
            if let grid_core::permission::Call::Write(path) = input.call(Path::new("/nowhere")) {
                assert!(path.is_absolute() && path.iter().all(|part| part != ".."));
            }
        }
        Ok(Incoming::ControlResponse { response }) => _ = response.usage(),
        Ok(Incoming::RateLimitEvent { rate_limit_info }) => {
            _ = (rate_limit_info.blocks_until(), rate_limit_info.windows())
        }
        Ok(Incoming::Result(result)) => _ = wire::totals(&result.model_usage),
        _ => {}
    }
}
