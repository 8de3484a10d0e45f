//! Attention items. Each belongs to one handover.

use super::{Draft, Ruled};
use crate::{
    Event, Refusal, Stage, Work,
    gate::{GateRun, Verdict},
    review::{
        Point, Reading, ReviewEvent, Severity, Source,
        concerns::Concerns,
        text::{NEEDS_YOUR_EYES, listed, with_listed},
    },
    text::one_line,
};

impl Draft<'_> {
    pub(super) fn record(&mut self, event: ReviewEvent) {
        self.emit(Event::Review(event));
    }

    pub(super) fn add_attention(&mut self, point: &Point) -> Ruled {
        let point = point.checked()?;
        if self.card().stage == Stage::Close {
            return Err(Refusal::contract(format!("{} is closed", self.slug()), "file a new card for it").into());
        }
        self.write_body(with_listed(&self.state.file.body, NEEDS_YOUR_EYES, |section| section.put(&point)))?;
        self.record(ReviewEvent::Attention { point });
        Ok(())
    }

    /// `body` with this handover's recorded items drawn into it, if those are what Grid reads.
    pub(super) fn with_attention(&self, body: &str) -> String {
        let review = &self.state.review;
        let recorded = review.attention.iter().filter(|_| self.state.settings.attention_items == Reading::Command);
        redrawn(body, &[], &Vec::from_iter(recorded.chain(&review.raised)))
    }

    /// Journals the work's files, and raises what Grid sees in it. A card with no room for the text keeps the record.
    pub(super) fn inspect(&mut self, work: &[Work]) {
        self.journal(work.iter().flat_map(|work| work.files.iter().cloned()).collect(), Source::Git);
        let (before, mut body) = (self.state.review.raised.clone(), self.state.file.body.clone());
        // Work that was already handed in is not read again, so what was raised about it stands.
        let mut points =
            Concerns::points(work.iter().filter(|work| !work.files.is_empty()).flat_map(|work| &work.concerns));
        points.extend(self.decision.events.iter().filter_map(warning));
        if work.iter().any(|work| work.concerns.is_none() && !work.files.is_empty()) {
            points
                .extend(before.iter().filter(|old| points.iter().all(|new| !new.is(old))).cloned().collect::<Vec<_>>());
        }
        if points != before {
            body = redrawn(&body, &Vec::from_iter(&before), &[]);
            self.record(ReviewEvent::Raised { points });
        }
        let _ = self.write_body(self.with_attention(&body));
    }

    pub(super) fn journal(&mut self, mut files: Vec<std::path::PathBuf>, source: Source) {
        files.retain(|file| self.state.review.journal.get(file).is_none_or(|known| source < *known));
        if !files.is_empty() {
            self.record(ReviewEvent::Journaled { files, source });
        }
    }

    pub(super) fn without_attention(&self, body: &str) -> String {
        redrawn(body, &Vec::from_iter(self.state.review.points()), &[])
    }
}

/// The text is touched only if one of these points needs it.
fn redrawn(body: &str, gone: &[&Point], drawn: &[&Point]) -> String {
    let written = listed(body, NEEDS_YOUR_EYES).bullets;
    let is_right = gone.iter().all(|point| !written.iter().any(|bullet| point.is_written_as(bullet)))
        && drawn.iter().all(|point| written.iter().any(|bullet| bullet.trim_end() == point.to_string()));
    if is_right {
        return body.into();
    }
    with_listed(body, NEEDS_YOUR_EYES, |section| {
        gone.iter().for_each(|point| section.remove(point));
        drawn.iter().for_each(|point| section.put(point));
    })
}

/// What a gate said as it let the work into Review.
fn warning(event: &Event) -> Option<Point> {
    let Event::GatePassed { run: GateRun { gate, to: Stage::Review, verdict: Verdict::Warn(said), .. } } = event else {
        return None;
    };
    Some(Point::new(Severity::Important, &format!("The {gate} gate warns"), &one_line(&said.reason)))
}
