//! Closing. A card enters Close only once its worktree is gone, so that a closed card never hides work.

use super::Draft;
use crate::{Effect, Event, Flight, Refusal, Snapshot, Stage, Work};

impl Draft<'_> {
    pub(super) fn close(&mut self) {
        self.stop_work();
        self.stop_apps(None);
        self.dismiss_agent();
        if self.start_replacing(true) {
            return;
        }
        if self.card().checkouts.is_empty() {
            return self.arrive_in_close(false);
        }
        self.emit(Event::ClosingStarted);
        self.effect(Effect::CleanUp { discard: false, keep_branch: false });
    }

    /// A close that waits on its landing has passed the gates from one stage along one route, and holds for no other.
    pub(super) fn forget_close(&mut self) {
        if self.card().delivery.is_some() {
            self.change_delivery(|delivery| delivery.then_close = false);
        }
    }

    pub(super) fn cleaned_up(&mut self, saved: &[Snapshot]) {
        if self.card().flight == Some(Flight::Closing) {
            self.emit(Event::CleanedUp { saved: saved.to_vec() });
            self.arrive_in_close(false);
        } else if self.rewinding(true).is_some() {
            self.emit(Event::CleanedUp { saved: saved.to_vec() });
            self.rewound(&[]);
        }
    }

    pub(super) fn work_appeared(&mut self, work: &[Work]) {
        let slug = self.slug();
        if self.card().flight != Some(Flight::Closing) {
        } else if self.card().stage >= Stage::Review {
            self.return_to_review(work);
        } else {
            self.hold(Refusal::decision(
                format!("{slug} stays open: work appeared in its worktree as it was closing"),
                format!(
                    "hand it in with grid execution finish, or discard it with `grid review reject {slug} --close`"
                ),
            ));
        }
    }
}
