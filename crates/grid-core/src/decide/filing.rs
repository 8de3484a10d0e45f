//! How a card comes to be on the board.

use super::{Draft, Ruled};
use crate::{
    Checkout, Event, NewCard, Refusal, Stage,
    name::checked_title,
    office::Proposal,
    text::{CardFile, Fields, Note, clean},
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
        self.write_first(new)?;
        match new.stage {
            None | Some(Stage::Inbox) => Ok(()),
            Some(to @ (Stage::Prepare | Stage::Doing)) if new.parent.is_none() && !self.open_blockers().is_empty() => {
                self.emit(Event::Deferred { to });
                Ok(())
            }
            Some(stage) => self.move_to(stage, &[]),
        }
    }

    /// A link that the rules refuse is left out, since the card must still arrive.
    pub(super) fn import(&mut self, new: &NewCard, origin: &str) -> Ruled {
        let stage = new.stage.unwrap_or(Stage::Inbox);
        let is_past = stage == Stage::Close && self.state.parent.as_ref().is_some_and(|parent| parent.parent.is_none());
        let parent = new.parent.clone().filter(|_| is_past || self.check_parent().is_ok());
        let mut blocked_by = new.blocked_by.clone();
        blocked_by.retain(|blocker| self.checked_blockers(parent.as_ref(), std::slice::from_ref(blocker)).is_ok());
        let blocked_by = self.checked_blockers(parent.as_ref(), &blocked_by)?;
        let fields =
            Fields { title: checked_title(&new.title)?, stage, kind: new.kind, rung: new.rung, parent, blocked_by };
        self.emit(Event::Filed { fields, at: self.facts.now });
        self.emit(Event::Imported { origin: origin.into() });
        self.write_first(new)?;
        Ok(self.write_note(Note::Origin, origin)?)
    }

    fn write_first(&mut self, new: &NewCard) -> Result<(), Refusal> {
        let body = clean(&new.body);
        if !body.trim().is_empty() {
            self.write_body(format!("{}\n", body.trim_end()))?;
        }
        new.adapter.iter().try_for_each(|adapter| self.write_note(Note::Adapter, adapter))
    }

    pub(super) fn write_note(&mut self, key: Note, value: &str) -> Result<(), Refusal> {
        let mut file = self.state.file.clone();
        file.set_fields(&Fields::of(self.card()), self.card().rev);
        file.set_note(key, value);
        self.write_file(file.to_string())
    }

    /// Approvals are not in the file, so a card past Review whose work is unlanded must be approved again.
    pub(super) fn restore(&mut self, text: &str, checkouts: &[Checkout], proposals: &[Proposal]) -> Ruled {
        let (fields, rev) = CardFile::split(text).and_then(|file| file.fields()).map_err(Refusal::from)?;
        self.emit(Event::Restored { fields, rev: rev.unwrap_or(0), at: self.facts.now });
        self.emit(Event::Written { text: text.into() });
        if self.card().stage != Stage::Close {
            self.replace_proposals(proposals.into());
        }
        if checkouts.is_empty() && !self.card().has_proposals() {
            return Ok(());
        }
        self.emit(Event::CheckoutsPlanned { checkouts: checkouts.to_vec() });
        let (slug, stage) = (self.slug(), self.card().stage);
        if stage >= Stage::Review {
            // A repository that cannot be read must not keep its cards off the board.
            let work = &if self.facts.failure.is_some() { Default::default() } else { self.work()? };
            if stage > Stage::Review
                && (work.is_empty() || self.card().has_proposals() || work.iter().any(|work| work.is_unlanded()))
            {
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
