//! Folding an event into a card's state.

use std::path::Path;

use crate::{
    Event, Flight, Session, Stage, State, delivery::Delivery, execution::NodeResult, matrix::Choice,
    permission::Granted, spend::Budget, text::CardFile,
};

/// Folds one event in. It cannot fail, so a history always replays.
pub fn apply(state: &mut State, event: &Event) {
    let (card, execution) = (&mut state.card, &mut state.execution);
    card.session.iter_mut().for_each(|session| session.apply(event, execution.cursor));
    match event {
        Event::Filed { fields, at } => {
            card.filed_at = *at;
            fields.copy_to(card);
        }
        Event::Restored { fields, rev, at } => {
            (card.filed_at, card.rev) = (*at, *rev);
            fields.copy_to(card);
        }
        Event::Described { fields } => fields.copy_to(card),
        Event::Written { text } => state.file = CardFile::split(text).unwrap_or_default(),
        Event::Moved { from, to } => {
            card.stage = *to;
            card.hold = None;
            card.flight = None;
            card.starts_in = None;
            if *to <= Stage::Review || *from == Stage::Review {
                card.rows.clear();
            }
            if *to <= Stage::Review {
                card.approval = None;
                card.delivery
                    .iter_mut()
                    .for_each(|delivery| (delivery.then_close, delivery.waived) = (false, Vec::new()));
            }
            if *to == Stage::Close {
                (card.shared, card.conflicts_with) = Default::default();
                card.proposals.retain(|proposal| proposal.is_applied);
            }
            if *to < Stage::Review {
                card.handed_in.clear();
                card.outdate_verification();
            }
        }
        Event::CheckoutsPlanned { checkouts } => card.checkouts.clone_from(checkouts),
        Event::WorktreesReady => card.checkouts.iter_mut().for_each(|checkout| checkout.ready = true),
        Event::Deferred { to } => card.starts_in = Some(*to),
        Event::PlanSaved { rev, plan, by_owner, .. } => {
            execution.revise(*rev, plan.clone());
            if *by_owner {
                execution.clear_commands();
            }
        }
        Event::PlanApproved { automatic: false, .. } => execution.clear_commands(),
        Event::NodeChanged { node, kind, result } => _ = execution.set(node, *kind, result.clone()),
        Event::NodeRetried { node, kind, reason } => {
            execution.set(node, *kind, NodeResult::default()).last_retry = Some(reason.clone());
        }
        Event::BriefSaved { text } => execution.brief = Some(text.clone()),
        Event::Asked { question } => {
            card.questions_asked = card.questions_asked.max(question.number);
            card.questions.retain(|open| open.number != question.number);
            card.questions.push(question.clone());
        }
        Event::Answered { number, .. } | Event::Withdrawn { number } => {
            card.questions.retain(|open| open.number != *number)
        }
        Event::Granted { grant } => {
            card.grants.retain(|earlier| earlier.call != grant.call);
            card.grants.push(grant.clone());
        }
        Event::GrantUsed { call } => card.grants.retain(|grant| (&grant.call, grant.ruling) != (call, Granted::Once)),
        Event::Spent { usage, .. } => {
            card.meter.used += *usage;
            state.today.used += *usage;
        }
        Event::BudgetRenewed { budget } => {
            let meter = if *budget == Budget::Card { &mut card.meter } else { &mut state.today };
            meter.renew();
        }
        Event::SessionOpened { session, role, runtime, at } => {
            card.sessions_opened += 1;
            card.session = Some(Session::new(session.clone(), *role, *runtime, *at));
        }
        Event::AgentChosen { stage, choice } if *choice == Choice::default() => drop(card.agents.remove(stage)),
        Event::AgentChosen { stage, choice } => drop(card.agents.insert(*stage, choice.clone())),
        Event::Attempted { first } => card.attempt_of = Some(first.clone()),
        Event::SessionClosed { .. } => card.session = None,
        Event::HandedIn { snapshots, .. } => {
            if !card.handed_in.iter().map(|before| &before.tree).eq(snapshots.iter().map(|now| &now.tree)) {
                card.outdate_verification();
            }
            card.handed_in.clone_from(snapshots);
            // An override was for the work that had failed. A card with no Deliver gets here without having moved.
            card.delivery.iter_mut().for_each(|delivery| delivery.waived.clear());
            card.approval = None;
        }
        Event::Approved { approval } => card.approval = Some(approval.clone()),
        Event::LandingAt { step } => (card.flight, card.hold) = (Some(Flight::Landing(*step)), None),
        Event::DeliveryAt { delivery } => card.delivery = Some(Delivery::clone(delivery)),
        Event::Proposed { proposal } => {
            card.proposals.retain(|earlier| earlier.source != proposal.source);
            card.proposals.push(proposal.clone());
        }
        Event::ProposalWithdrawn { source } => card.proposals.retain(|proposal| proposal.source != *source),
        Event::ReplacingStarted { then_close } => {
            (card.flight, card.hold) = (Some(Flight::Replacing { then_close: *then_close }), None)
        }
        Event::SourcesReplaced => {
            card.flight = None;
            card.proposals.iter_mut().for_each(|proposal| proposal.is_applied = true);
        }
        Event::VerificationAt { verification } => {
            match card.verifications.iter_mut().find(|own| own.verification_id == verification.verification_id) {
                Some(earlier) => earlier.clone_from(verification),
                None => card.verifications.push(*verification.clone()),
            }
        }
        Event::Placed { place } => card.place = Some(place.clone()),
        Event::SyncStarted => card.flight = Some(Flight::Syncing),
        Event::BaseChosen { base } => card.base = Some(base.clone()),
        Event::SharesCheckouts { checkouts } => card.shared.clone_from(checkouts),
        Event::Relocated { from, to } => relocate(state, from, to),
        Event::Forecast { conflicts_with } => card.conflicts_with.clone_from(conflicts_with),
        Event::RowSet { row } => {
            card.runs_started = card.runs_started.max(row.run.as_ref().map_or(0, |(run, _)| *run));
            match card.rows.iter_mut().find(|earlier| earlier.id == row.id) {
                Some(earlier) => *earlier = row.clone(),
                None => card.rows.push(row.clone()),
            }
        }
        Event::AppSet { app } => {
            card.runs_started = card.runs_started.max(app.run);
            card.apps.retain(|earlier| earlier.name != app.name);
            card.apps.push(app.clone());
        }
        Event::Landed { landed } => card.landed.push(landed.clone()),
        Event::LandingEnded => card.flight = None,
        Event::ClosingStarted => {
            card.flight = Some(Flight::Closing);
            card.hold = None;
        }
        Event::CleanedUp { .. } => card.checkouts.clear(),
        Event::Held { refusal } => {
            card.flight = None;
            card.hold = Some(refusal.clone());
        }
        Event::Retried => card.hold = None,
        Event::AwaitsRules { awaits } => card.awaits_rules = *awaits,
        Event::Rejected { keeps_approval } => drop(card.approval.take_if(|_| !keeps_approval)),
        Event::GateOverridden { .. } => state.review.has_override = true,
        Event::Review(event) => {
            state.review.apply(event);
            card.tally = state.review.tally();
        }
        Event::Entered { entry } => state.ledger.push(entry.clone()),
        Event::RewindAt { rewind } => (card.flight, card.hold) = (Some(Flight::Rewinding(rewind.clone())), None),
        Event::Mailed { .. }
        | Event::TurnQueued { .. }
        | Event::TurnRunning { .. }
        | Event::ConversationNamed { .. }
        | Event::TurnEnded { .. }
        | Event::Acted { .. }
        | Event::WaitedToCheck { .. }
        | Event::Imported { .. }
        | Event::Removed
        | Event::EditPutBack { .. }
        | Event::MoveRefused { .. }
        | Event::GatePassed { .. }
        | Event::PlanApproved { .. }
        | Event::ChangesRequested { .. }
        | Event::Undone { .. }
        | Event::SyncFailed { .. }
        | Event::Pushed { .. }
        | Event::RequestAt { .. }
        | Event::Deployed
        | Event::StepOverridden { .. }
        | Event::CheckPassed { .. } => {}
    }
    if matches!(event, Event::PlanSaved { .. } | Event::NodeChanged { .. } | Event::NodeRetried { .. }) {
        state.card.progress = state.execution.progress();
    }
}

fn relocate(State { card, review, ledger, .. }: &mut State, from: &Path, to: &Path) {
    let saved = ledger
        .iter_mut()
        .flat_map(|entry| &mut entry.saved)
        .flat_map(|saved| [&mut saved.checkout.repo, &mut saved.snapshot.repo]);
    let parts = card
        .delivery
        .iter_mut()
        .flat_map(|delivery| &mut delivery.parts)
        .flat_map(|part| [&mut part.head, &mut part.approved]);
    let approved = card.approval.iter_mut().flat_map(|approval| &mut approval.snapshots);
    let reviewed = review.rounds.iter_mut().flat_map(|round| &mut round.snapshots).chain(&mut review.decided_on);
    let snapshots =
        card.handed_in.iter_mut().chain(approved).chain(parts).chain(reviewed).map(|snapshot| &mut snapshot.repo);
    let places =
        card.checkouts.iter_mut().chain(&mut card.shared).flat_map(|checkout| [&mut checkout.repo, &mut checkout.path]);
    let files = review
        .verdicts
        .iter_mut()
        .map(|verdict| &mut verdict.file.repo)
        .chain(review.comments.iter_mut().map(|comment| &mut comment.repo));
    let all =
        saved.chain(snapshots).chain(places).chain(files).chain(card.landed.iter_mut().map(|landed| &mut landed.repo));
    all.filter(|path| *path == from).for_each(|path| *path = to.into());
}
