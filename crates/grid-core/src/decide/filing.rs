//! How a card comes to be on the board.

use super::{Draft, Ruled};
use crate::{
    Checkout, Event, NewCard, Refusal, Stage,
    name::checked_title,
    text::{CardFile, Fields, clean},
};

impl Draft<'_> {
    pub(super) fn file(&mut self, new: &NewCard) -> Ruled {
        self.check_parent()?;
        let blocked_by = self.checked_blockers(new.parent.as_ref(), &new.blocked_by)?;
        let fields = Fields {
            title: checked_title(&new.title)?,
            stage: Stage::Inbox,
            kind: new.kind,
            rung: new.rung,
            parent: new.parent.clone(),
            blocked_by,
        };
        self.emit(Event::Filed { fields, at: self.facts.now });
        new.base.iter().for_each(|base| self.emit(Event::BaseChosen { base: base.clone() }));
        self.join_attempts(new)?;
        new.agent.iter().for_each(|choice| self.choose_makers(choice));
        let body = clean(&new.body);
        if !body.trim().is_empty() {
            self.write_body(format!("{}\n", body.trim_end()))?;
        }
        match new.stage {
            None | Some(Stage::Inbox) => Ok(()),
            Some(to @ (Stage::Prepare | Stage::Doing)) if new.parent.is_none() && !self.open_blockers().is_empty() => {
                self.emit(Event::Deferred { to });
                Ok(())
            }
            Some(stage) => self.move_to(stage, &[]),
        }
    }

    /// Approvals are not in the file, so a card past Review whose work is unlanded must be approved again.
    pub(super) fn restore(&mut self, text: &str, checkouts: &[Checkout]) -> Ruled {
        let (fields, rev) = CardFile::split(text).and_then(|file| file.fields()).map_err(Refusal::from)?;
        self.emit(Event::Restored { fields, rev: rev.unwrap_or(0), at: self.facts.now });
        self.emit(Event::Written { text: text.into() });
        if checkouts.is_empty() {
            return Ok(());
        }
        self.emit(Event::CheckoutsPlanned { checkouts: checkouts.to_vec() });
        let (slug, stage) = (self.slug(), self.card().stage);
        if stage >= Stage::Review {
            // A repository that cannot be read must not keep its cards off the board.
            let work = &if self.facts.failure.is_some() { Default::default() } else { self.work()? };
            if stage > Stage::Review && (work.is_empty() || work.iter().any(|work| work.is_unlanded())) {
                self.emit(Event::Moved { from: stage, to: Stage::Review });
                self.hold(Refusal::decision(
                    "the database was rebuilt from the card files, so its approval must be given again",
                    format!("read the change, then grid review approve {slug}"),
                ));
            }
            self.hand_in(work);
        } else if stage != Stage::Inbox {
            self.hold(Refusal::decision(
                "the database was rebuilt from the card files, and no agent was started",
                format!("grid card move {slug} {stage}"),
            ));
        }
        Ok(())
    }
}
