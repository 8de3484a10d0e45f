//! An outside verifier's hold on Close. Only its latest verification counts.

use super::{Draft, Ruled};
use crate::{
    Command, Event, Refusal, Stage,
    outside::{Finding, Payload, Verification, VerificationStatus},
};

const PAYLOAD_CAP_BYTES: usize = 64 << 10;

impl Draft<'_> {
    pub(super) fn submit_for_verification(&mut self) -> Ruled {
        self.be_at_rest(false)?;
        let (slug, card) = (self.slug(), self.card());
        if card.stage < Stage::Review || card.parent.is_some() {
            let message = format!(
                "only a card that has been handed in, and is no subcard, can be verified, and {slug} is not one"
            );
            return Err(Refusal::contract(message, format!("grid workflow next --card {slug}")).into());
        }
        if card.open_verification().is_some_and(|open| open.result.is_none() && !open.is_outdated) {
            return Ok(());
        }
        let verification = Verification {
            verification_id: Verification::id(slug.number, card.verifications.len() + 1),
            task_id: slug.to_string(),
            status: VerificationStatus::Pending,
            result: None,
            waived: None,
            is_outdated: false,
        };
        self.forget_close();
        self.emit(Event::VerificationAt { verification: verification.into() });
        Ok(())
    }

    pub(super) fn ingest(&mut self, payload: &Payload) -> Ruled {
        let (slug, id) = (self.slug(), &payload.verification_id);
        let asked = self.card().verifications.iter().find(|asked| asked.verification_id == *id).cloned();
        let fix = format!("grid verify status --card {slug}");
        let asked = asked.ok_or_else(|| Refusal::not_found(format!("{slug} has no verification {id}"), &fix))?;
        if asked.task_id != payload.task_id {
            return Err(Refusal::contract(
                format!("{id} is for {slug}, and the payload's task_id is {}", payload.task_id),
                fix,
            )
            .into());
        }
        if serde_json::to_string(payload).is_ok_and(|json| json.len() > PAYLOAD_CAP_BYTES) {
            return Err(Refusal::usage(
                "a payload is limited to 64 KiB",
                "put the evidence in files, named in artifact_refs",
            )
            .into());
        }
        match &asked.result {
            Some(earlier) if earlier == payload => {}
            Some(_) => {
                return Err(Refusal::contract(
                    format!("{id} already has its result"),
                    format!("grid verify submit {slug}"),
                )
                .into());
            }
            None => {
                let status = if payload.outcome == Finding::Fail {
                    VerificationStatus::Failed
                } else {
                    VerificationStatus::Complete
                };
                self.settle_verification(Verification { status, result: Some(payload.clone()), ..asked });
            }
        }
        Ok(())
    }

    pub(super) fn waive(&mut self, reason: &str) -> Ruled {
        if reason.trim().is_empty() {
            return Err(Refusal::usage("a waiver needs its reason", "add --reason <text>").into());
        }
        let slug = self.slug();
        let open = self.card().open_verification().cloned();
        let open = open.ok_or_else(|| {
            Refusal::contract(format!("no verification holds {slug}"), format!("grid card show {slug}"))
        })?;
        self.settle_verification(Verification { waived: Some(reason.trim().into()), is_outdated: false, ..open });
        Ok(())
    }

    /// A card that Grid was closing when this held it goes on.
    fn settle_verification(&mut self, verification: Verification) {
        let was_held = self.card().hold.is_some() && self.card().hold == self.require_verification().err();
        self.emit(Event::VerificationAt { verification: verification.into() });
        if was_held {
            self.emit(Event::Retried);
            self.follow_with(Command::Advance { from: self.card().stage });
        }
    }

    pub(super) fn require_verification(&self) -> Result<(), Refusal> {
        let (slug, Some(open)) = (self.slug(), self.card().open_verification()) else { return Ok(()) };
        let fix = match open.result {
            _ if open.is_outdated => format!("grid verify submit {slug}"),
            None => format!("grid verify ingest --verification-id {} --payload <file>", open.verification_id),
            Some(_) => format!("mend that and grid verify submit {slug}"),
        };
        Err(Refusal::contract(
            format!("{slug} cannot close while {} is {}", open.verification_id, open.standing()),
            format!("{fix}, or grid verify waive {slug} --reason <text>"),
        ))
    }
}
