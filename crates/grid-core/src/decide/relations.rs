//! A card among others: its blockers, its masterplan, and changing or removing it.

use super::{Draft, Ruled};
use crate::{
    Actor, Changes, Command, Effect, Event, Link, Refusal, Slug, Stage, checked_title,
    text::{Fields, Note, name_some},
};

fn open_slugs(links: &[Link]) -> Vec<String> {
    links.iter().filter(|link| link.stage != Stage::Close).map(|link| link.slug.to_string()).collect()
}

impl Draft<'_> {
    /// The blockers in order, unless one of them cannot close before this card does.
    pub(super) fn checked_blockers(&self, parent: Option<&Slug>, blockers: &[Slug]) -> Result<Vec<Slug>, Refusal> {
        let slug = self.slug();
        let waits_on_this = |blocker: &&Slug| {
            **blocker == slug
                || Some(*blocker) == parent
                || self.state.downstream.contains(blocker)
                || self.state.subcards.iter().any(|subcard| subcard.slug == **blocker)
        };
        if let Some(blocker) = blockers.iter().find(waits_on_this) {
            let message = format!("that would be a cycle: {blocker} cannot close before this card does");
            return Err(Refusal::contract(message, format!("leave {blocker} out of --blocked-by")));
        }
        let mut blockers = blockers.to_vec();
        blockers.sort();
        blockers.dedup();
        Ok(blockers)
    }

    pub(super) fn check_parent(&self) -> Result<(), Refusal> {
        let Some(Link { slug, stage, parent }) = &self.state.parent else { return Ok(()) };
        let cause = match parent {
            Some(_) => "is a subcard itself".into(),
            None if *stage > Stage::Doing => format!("is already in {stage}"),
            None if slug.project != self.card().slug.project => "is in another project".into(),
            None => return Ok(()),
        };
        Err(Refusal::contract(format!("{slug} cannot take this subcard: it {cause}"), "drop --parent, or name another"))
    }

    pub(super) fn open_blockers(&self) -> Vec<String> {
        self.card().waiting_on(&self.state.blockers).map(Slug::to_string).collect()
    }

    pub(super) fn describe(&mut self, changes: &Changes) -> Ruled {
        let (slug, current) = (self.slug(), Fields::of(self.card()));
        let fields = Fields {
            title: changes.title.as_deref().map_or(Ok(current.title.clone()), checked_title)?,
            kind: changes.kind.unwrap_or(current.kind),
            rung: changes.rung.unwrap_or(current.rung),
            blocked_by: match &changes.blocked_by {
                Some(blockers) => self.checked_blockers(current.parent.as_ref(), blockers)?,
                None => current.blocked_by.clone(),
            },
            ..current.clone()
        };
        changes.adapter.iter().try_for_each(|adapter| self.write_note(Note::Adapter, adapter))?;
        if fields == current {
            return Ok(());
        }
        // These choose the route and who must approve, so once work has begun they are the owner's.
        if (fields.kind, fields.rung) != (current.kind, current.rung) && self.card().has_started() {
            self.be_at_rest(false)?;
            if !self.may_decide() {
                return Err(self.facts.actor.not_yours(&format!("change the type or difficulty of {slug} now")).into());
            }
        }
        if fields.kind != current.kind {
            self.forget_close();
        }
        self.tell(format!("The card is now {:?}, {}, {}.", fields.title, fields.kind, fields.rung));
        self.emit(Event::Described { fields });
        Ok(())
    }

    pub(super) fn remove(&mut self) -> Ruled {
        let slug = self.slug();
        let (subcards, dependents) = (open_slugs(&self.state.subcards), open_slugs(&self.state.dependents));
        let (cause, fix) = if !self.card().checkouts.is_empty() || self.card().has_proposals() {
            let work = if self.card().has_proposals() { "it proposes an edit" } else { "it has a worktree" };
            (work.into(), format!("discard its work first: grid review reject {slug} --close"))
        } else if !subcards.is_empty() {
            (format!("it has open subcards: {}", name_some(&subcards)), "remove or close them first".into())
        } else if !dependents.is_empty() && self.card().stage != Stage::Close {
            (
                format!("it blocks {}", name_some(&dependents)),
                "change that with grid card edit <ref> --blocked-by".into(),
            )
        } else {
            self.emit(Event::Removed);
            return Ok(());
        };
        Err(Refusal::decision(format!("{slug} stays: {cause}"), fix).into())
    }

    pub(super) fn unblock(&mut self) -> Ruled {
        let card = self.card();
        if let Some(parent) = self.state.parent.as_ref().filter(|parent| parent.stage == Stage::Doing) {
            let resume = Effect::Submit { card: parent.slug.clone(), actor: Actor::Grid, command: Command::Resume };
            self.decision.effects.extend(self.open_blockers().is_empty().then_some(resume));
            return Ok(());
        }
        if card.stage != Stage::Inbox
            || card.parent.is_some()
            || card.hold.is_some()
            || !self.open_blockers().is_empty()
        {
            return Ok(());
        }
        self.move_to(card.starts_in.unwrap_or(Stage::Prepare), &[])
    }

    /// A masterplan's builder may have stopped because a subcard was blocked.
    pub(super) fn resume(&mut self) -> Ruled {
        if self.card().stage == Stage::Doing && self.card().hold.is_some() {
            self.move_to(Stage::Doing, &[])
        } else {
            Ok(())
        }
    }

    pub(super) fn blocker_discarded(&mut self, blocker: &Slug) {
        if self.card().stage == Stage::Inbox && self.card().parent.is_none() {
            let (slug, message) = (self.slug(), format!("its blocker {blocker} closed without landing its work"));
            self.hold(Refusal::decision(
                message,
                format!("start it anyway, or discard it too: grid review reject {slug} --close"),
            ));
        }
    }

    pub(super) fn arrive_in_close(&mut self, is_discarded: bool) {
        // A subcard's work lands only with its masterplan, so one that closes first has landed nothing.
        let closes_early = self.state.parent.as_ref().is_some_and(|parent| parent.stage != Stage::Close);
        let (from, is_discarded) = (self.card().stage, closes_early || (is_discarded && self.card().landed.is_empty()));
        self.withdraw(|_| true);
        if !self.card().conflicts_with.is_empty() {
            self.effect(Effect::Forecast);
        }
        self.emit(Event::Moved { from, to: Stage::Close });
        let (for_subcards, for_dependents) = match is_discarded {
            true => (Command::Reject { close: true, undo: None }, Command::BlockerDiscarded { blocker: self.slug() }),
            false => (Command::Move { to: Stage::Close, overrides: Vec::new() }, Command::Unblock),
        };
        let submit = |link: &Link, command: &Command| Effect::Submit {
            card: link.slug.clone(),
            actor: Actor::Grid,
            command: command.clone(),
        };
        let subcards = self.state.subcards.iter().filter(|subcard| subcard.stage != Stage::Close);
        self.decision.effects.extend(subcards.map(|link| submit(link, &for_subcards)));
        let waiting = self.state.dependents.iter().filter(|dependent| dependent.stage == Stage::Inbox);
        self.decision.effects.extend(waiting.map(|link| submit(link, &for_dependents)));
    }
}
