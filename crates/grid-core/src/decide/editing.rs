//! Edits to a card's text, by hand or by an agent in its own copy.

use super::{Draft, Ruled};
use crate::{
    Actor, Command, Effect, Event, Refusal,
    text::{CardFile, FILE_CAP_BYTES, Fields, clean, merge, too_large, union},
};

impl Draft<'_> {
    pub(super) fn edit(&mut self, base: &str, text: &str) -> Ruled {
        let parse = |text| CardFile::parse(text).map_err(Refusal::from);
        let ((base, was), (theirs, asked)) = (parse(base)?, parse(text)?);
        let current = Fields::of(self.card());
        self.write_file(merge(&base, &self.state.file, &theirs, &current).to_string())?;
        self.read_reviewers_edit(&base.body, &theirs.body);

        // Only what the editor changed counts: the rest of their copy may be older than the card.
        let mut fields = current.clone();
        if asked.title != was.title {
            fields.title = asked.title;
        }
        if (asked.kind, asked.rung) != (was.kind, was.rung) {
            if self.card().has_started() {
                self.put_back("a file edit cannot change the type or difficulty of a card that has started");
            } else {
                fields.kind = if asked.kind == was.kind { fields.kind } else { asked.kind };
                fields.rung = if asked.rung == was.rung { fields.rung } else { asked.rung };
            }
        }
        if (&asked.parent, &asked.blocked_by) != (&was.parent, &was.blocked_by) {
            self.put_back("a file edit cannot change a card's parent or blockers");
        }
        if fields != current {
            self.emit(Event::Described { fields });
        }
        if asked.stage != was.stage && asked.stage != current.stage {
            let command = Command::Move { to: asked.stage, overrides: Vec::new() };
            // The owner's own move could approve, or wait for a flight whose effects are in line behind this one.
            let is_session = matches!(self.facts.actor, Actor::Session { .. });
            let actor = if is_session { self.facts.actor.clone() } else { Actor::File };
            self.effect(Effect::Submit { card: self.slug(), actor, command });
        }
        Ok(())
    }

    pub(super) fn rewrite(&mut self, base: &str, body: &str) -> Ruled {
        if base.len().max(body.len()) > FILE_CAP_BYTES {
            return Err(too_large().into());
        }
        let mut merged = union(&clean(base), &self.state.file.body, &clean(body));
        merged.extend((!merged.is_empty() && !merged.ends_with('\n')).then_some('\n'));
        Ok(self.write_body(merged)?)
    }

    fn put_back(&mut self, reason: &str) {
        self.emit(Event::EditPutBack { reason: reason.into() });
    }
}
