//! Verify's rows, and starting and stopping a card's apps.

use super::{Draft, Ruled, executing::EVIDENCE_CAP_BYTES};
use crate::{
    Actor, Command, Event, Refusal, Session, Stage, Wake,
    config::Check,
    gate::Objection,
    text::cut,
    verification::{App, Row, RowKind, RowStatus},
};

pub(super) const VERIFY_GATE: &str = "verify";
const MOST_ROWS: usize = 100;
const NOT_GREEN: &str = "Verify is not green";

impl Draft<'_> {
    fn row(&self, id: &str) -> Option<&Row> {
        self.card().rows.iter().find(|row| row.id == id)
    }

    pub(super) fn report_row(&mut self, row: &Row, has_browser: bool) -> Ruled {
        self.require_stage(Stage::Verify, "verified")?;
        let (id, earlier) = (row.id.trim(), self.row(row.id.trim()));
        if id.is_empty() || id.chars().count() > 64 || id.contains(char::is_control) || row.evidence.trim().is_empty() {
            return Err(Refusal::usage("a row needs a short id and its evidence", "say what you did and saw").into());
        }
        if row.kind == RowKind::Unit
            || row.status == RowStatus::Running
            || earlier.is_some_and(|row| row.kind == RowKind::Unit)
        {
            return Err(Refusal::contract("only Grid runs a unit row", format!("grid verify run {id}")).into());
        }
        if earlier.is_some_and(|row| row.status == RowStatus::Todo) && !self.may_decide() {
            return Err(self.facts.actor.not_yours("tick a row that waits for the owner").into());
        }
        if earlier.is_none() && self.card().rows.len() >= MOST_ROWS {
            return Err(
                Refusal::contract(format!("a card is limited to {MOST_ROWS} rows"), "keep to what matters").into()
            );
        }
        let mut row = Row::new(id, row.kind, row.status, cut(row.evidence.trim(), EVIDENCE_CAP_BYTES));
        if (row.kind, row.status, has_browser) == (RowKind::Browser, RowStatus::Pass, false)
            && self.facts.actor != Actor::Owner
        {
            (row.status, row.evidence) =
                (RowStatus::Skipped, format!("Claude in Chrome is not paired on this machine. {}", row.evidence));
        }
        self.set_row(row);
        Ok(())
    }

    pub(super) fn run_row(&mut self, id: &str, check: &Check) -> Ruled {
        self.require_stage(Stage::Verify, "verified")?;
        self.start_row(id, check);
        Ok(())
    }

    pub(super) fn start_row(&mut self, id: &str, check: &Check) {
        let run = Some((self.card().runs_started + 1, check.clone()));
        self.emit(Event::RowSet { row: Row { run, ..Row::new(id, RowKind::Unit, RowStatus::Running, "") } });
    }

    pub(super) fn row_ended(&mut self, ended: &Row) {
        if self.row(&ended.id).is_some_and(|row| row.status == RowStatus::Running && row.run == ended.run) {
            self.set_row(ended.clone());
        }
    }

    /// With the verifier gone quiet, the last row to turn green moves the card on.
    fn set_row(&mut self, row: Row) {
        self.emit(Event::RowSet { row });
        let card = self.card();
        // A hold would forget a landing that is already under way.
        if card.stage != Stage::Verify
            || card.flight.is_some()
            || card.hold.as_ref().is_some_and(|hold| hold.step().is_some())
        {
            return;
        }
        match card.session.as_ref().map(Session::is_live) {
            Some(true) => {}
            Some(false) => self.verified(),
            None if self.red_rows().is_some() => self.verified(),
            // With no verifier, it is for a person to move it on.
            None if card.hold.as_ref().is_some_and(|hold| hold.message.starts_with(NOT_GREEN)) => {
                self.emit(Event::Retried)
            }
            None => {}
        }
    }

    pub(super) fn verified(&mut self) {
        match self.red_rows() {
            _ if self.card().rows.iter().any(|row| row.status == RowStatus::Running) => {}
            Some(Objection { reason, fix }) => self.hold(Refusal::decision(reason, fix)),
            None => self.follow_with(Command::Advance { from: Stage::Verify }),
        }
    }

    pub(super) fn red_rows(&self) -> Option<Objection> {
        let red = self.card().rows.iter().filter(|row| row.holds_card());
        let (slug, red) = (
            self.slug(),
            Vec::from_iter(red.map(|row| format!("{} {} is {}: {}", row.kind, row.id, row.status, row.evidence))),
        );
        let again = match self.state.runtime_in(Stage::Verify) {
            crate::Runtime::Manual => format!("grid verify run or report, with --card {slug}"),
            _ => format!("grid verify rerun {slug}"),
        };
        let fix = format!(
            "{again}, grid verify tick {slug} <id>, grid card move {slug} doing, or grid card ship {slug} --reason <text>"
        );
        (!red.is_empty()).then(|| Objection { reason: format!("{NOT_GREEN}\n{}", red.join("\n")), fix })
    }

    pub(super) fn stop_rows(&mut self) {
        for row in self.card().rows.clone().into_iter().filter(|row| row.status == RowStatus::Running) {
            self.emit(Event::RowSet {
                row: Row { status: RowStatus::Skipped, evidence: "the card moved on".into(), ..row },
            });
        }
    }

    pub(super) fn verify_again(&mut self) -> Ruled {
        self.require_stage(Stage::Verify, "verified")?;
        self.be_at_rest(false)?;
        if self.card().session.is_none() {
            return self.restart();
        }
        self.wake_with(
            "Run every row again, the unit ones with `grid verify run <id>`, and report each afresh.".into(),
            Wake::Asked,
        );
        Ok(())
    }

    pub(super) fn start_app(&mut self, name: &str, command: &str, port: u16) -> Ruled {
        self.be_at_rest(false)?;
        if self.card().worktree().is_none() {
            let slug = self.slug();
            return Err(Refusal::contract(
                format!("{slug} has no worktree to run it in"),
                format!("grid card show {slug}"),
            )
            .into());
        }
        let run = self.card().runs_started + 1;
        self.emit(Event::AppSet { app: App { name: name.into(), command: command.into(), port, run, ended: None } });
        Ok(())
    }

    pub(super) fn stop_apps(&mut self, name: Option<&str>) {
        self.end_apps(|app| name.is_none_or(|name| name == app.name), "was stopped");
    }

    pub(super) fn end_apps(&mut self, is_meant: impl Fn(&App) -> bool, how: &str) {
        for app in self.card().apps.clone().into_iter().filter(|app| app.ended.is_none() && is_meant(app)) {
            self.emit(Event::AppSet { app: App { ended: Some(how.into()), ..app } });
        }
    }
}
