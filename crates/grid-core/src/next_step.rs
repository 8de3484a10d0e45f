//! What a person is told to expect or do next.

use crate::{Card, Flight, Role, SessionStatus, Stage, text::REVIEW_HEADINGS};

impl Card {
    /// What happens next, or what the card waits for its owner to do.
    pub fn next_step(&self) -> Option<String> {
        let slug = &self.slug;
        if let Some(item) = self.items().first().filter(|_| !self.questions.is_empty()) {
            return Some(item.how_to_answer());
        }
        let is_being_mended =
            self.session.as_ref().is_some_and(|session| session.role == Role::Repairer && session.is_live());
        if let Some(hold) = self.hold.as_ref().filter(|_| !is_being_mended) {
            return Some(hold.fix.clone());
        }
        match &self.flight {
            Some(Flight::Replacing { .. }) => return Some("Grid is replacing its source files".into()),
            Some(Flight::Landing(step)) => return Some(format!("Grid is landing it (step: {step})")),
            Some(Flight::Syncing) => return Some("Grid is merging the base into its worktree".into()),
            Some(Flight::Closing) => return Some("Grid is removing its worktree".into()),
            Some(Flight::Rewinding(rewind)) => return Some(format!("Grid is carrying out the {}", rewind.cause)),
            None => {}
        }
        if let Some(parent) = self.parent.as_ref().filter(|_| self.stage != Stage::Close) {
            return Some(format!(
                "it is built on the branch of {parent}, and closes with it; see grid workflow next --card {slug}"
            ));
        }
        if self.stage.role().is_some() && self.checkouts.iter().any(|checkout| !checkout.ready) {
            return Some(format!("Grid is setting up its worktree; see grid card show {slug}"));
        }
        if let Some(session) = self.session.as_ref().filter(|session| session.role.stage() == self.stage) {
            let role = session.role;
            match session.status {
                SessionStatus::Queued => return Some(format!("the {role} starts as soon as there is room")),
                SessionStatus::Paused => return Some(format!("the {role} resumes when the usage limit resets")),
                SessionStatus::Stopped => return Some(format!("grid card message {slug} \"<what to do>\"")),
                SessionStatus::Idle if self.progress.is_some_and(|progress| progress.checks_running > 0) => {
                    return Some("Grid is running the plan's checks".into());
                }
                SessionStatus::Idle => {}
                _ => return Some(format!("the {role} is working; see grid card transcript {slug} --follow")),
            }
        }
        Some(match self.stage {
            Stage::Inbox => format!("grid card move {slug} prepare"),
            Stage::Prepare if self.session.is_some() => format!("read the plan, then grid plan approve {slug}"),
            Stage::Prepare => format!("write a plan on the card if it needs one, then grid plan approve {slug}"),
            Stage::Doing if self.progress.is_some() || self.kind == crate::CardType::Masterplan => {
                format!("work through its plan, as grid workflow next --card {slug} says")
            }
            Stage::Doing => format!(
                "do the work, write a note headed {}, then grid execution finish --card {slug} --note <file>",
                REVIEW_HEADINGS.join(", ")
            ),
            Stage::Review if self.is_being_reviewed() => "Grid is running the reviewer's proofs".into(),
            Stage::Review if self.attempt_of.is_some() && self.tally.to_fix == 0 => {
                format!("grid card compare {slug}, then approve one; that discards the others")
            }
            Stage::Review if self.tally.to_fix > 0 => {
                format!("read grid review show {slug}, then grid review request-changes {slug}")
            }
            Stage::Review => format!("read it with grid review step {slug}, then grid review approve {slug}"),
            Stage::Deliver | Stage::Verify if let Some(request) = self.awaited() => {
                format!("it is awaiting the merge of {}", request.url)
            }
            Stage::Deliver | Stage::Verify if let Some(open) = self.open_verification() => {
                format!("it cannot close while {} is {}", open.verification_id, open.standing())
            }
            Stage::Deliver | Stage::Verify => format!("try the change, then grid card move {slug} close"),
            Stage::Close => return None,
        })
    }
}
