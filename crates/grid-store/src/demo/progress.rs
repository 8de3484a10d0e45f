//! What agents would have done on the demo's cards by now.

use std::sync::Arc;

use grid_core::{
    Event, Inquiry, SessionId, Slug,
    execution::{NodeResult, NodeStatus},
    plan::{Node, NodeKind, Plan},
    question::{Question, Topic},
    review::{Decision, Finding, Point, ReviewEvent, RoundVerdict, Severity},
    spend::{Money, Source, Usage},
    verification::{Row, RowKind, RowStatus},
};

/// Each step's title, and the earlier steps that it needs. None is a check, which Grid would try to run.
type Steps = &'static [(&'static str, &'static [usize])];

const SEARCH: Steps = &[
    ("Collect fifty real queries", &[]),
    ("Score the first library", &[0]),
    ("Score the second library", &[0]),
    ("Write up the choice", &[1, 2]),
];
const PAYMENTS: Steps = &[
    ("Give each charge a key", &[]),
    ("Store each attempt", &[0]),
    ("Retry with back-off", &[0]),
    ("Show retries to support", &[1]),
    ("Test a timed-out charge", &[1, 2]),
];
const LOGIN: Steps = &[("Scroll the focused field into view", &[])];
const TAX: Steps = &[("Sum the lines before rounding", &[]), ("Add the failing order as a test", &[0])];

fn plan(steps: Steps, done: Option<usize>) -> Vec<Event> {
    let id = |position: usize| format!("step-{}", position + 1);
    let node = |(position, (title, needs)): (usize, &(&str, &[usize]))| Node {
        id: id(position),
        kind: NodeKind::Task,
        title: (*title).into(),
        needs: needs.iter().copied().map(id).collect(),
        command: None,
        weight: None,
        timeout: None,
    };
    let plan = Arc::new(Plan { nodes: steps.iter().enumerate().map(node).collect(), questions: Vec::new() });
    let mut events = vec![Event::PlanSaved {
        rev: 1,
        reason: String::new(),
        nodes: steps.len(),
        plan: plan.clone(),
        by_owner: true,
    }];
    if let Some(done) = done {
        events.push(Event::PlanApproved { text: String::new(), rev: 1, plan, automatic: false });
        events.extend((0..steps.len().min(done + 1)).map(|position| {
            let result = NodeResult::new(if position < done { NodeStatus::Passed } else { NodeStatus::Running }, "");
            Event::NodeChanged { node: id(position), kind: NodeKind::Task, result }
        }));
    }
    events
}

fn question() -> Event {
    let inquiry = Inquiry {
        question: "Should a declined card be retried too?".into(),
        options: vec!["Only timeouts".into(), "Both".into()],
    };
    Event::Asked { question: Question { number: 1, session: None, topic: Topic::Inquiry(inquiry) } }
}

fn round() -> Vec<Event> {
    let found = |number, decision, point| ReviewEvent::Found {
        finding: Box::new(Finding { number, point, is_recorded: true, decision, proof: None, is_filed: false }),
    };
    let refunds = Point::new(Severity::Critical, "A refund can exceed what was paid", "Refunds still round each line.");
    let naming =
        Point::new(Severity::Minor, "The rounding helper has a vague name", "It does not say that it rounds half up.");
    let steps = [
        ReviewEvent::RoundOpened { number: 1, snapshots: Vec::new() },
        found(1, Decision::Fix, refunds),
        found(2, Decision::Drop, naming),
        ReviewEvent::Judged { verdict: RoundVerdict::Findings },
        ReviewEvent::RoundSettled,
    ];
    steps.map(Event::Review).into()
}

fn rows() -> Vec<Event> {
    let rows = [
        Row::new("badge", RowKind::Browser, RowStatus::Pass, "With four left, the page says so."),
        Row::new("screen-reader", RowKind::ByHand, RowStatus::Todo, "Check that the badge is read out."),
    ];
    rows.map(|row| Event::RowSet { row }).into()
}

/// For the sample at this position.
pub(super) fn of(position: usize, card: &Slug) -> Vec<Event> {
    let (cents, mut events) = match position {
        2 => (42, plan(SEARCH, None)),
        3 => (318, [plan(PAYMENTS, Some(2)), vec![question()]].concat()),
        4 => (87, plan(LOGIN, Some(1))),
        5 => (564, [plan(TAX, Some(2)), round()].concat()),
        7 => (205, rows()),
        6 | 8 => (19, Vec::new()),
        _ => return Vec::new(),
    };
    let usage = Usage::reported(Some((cents * 2000, cents * 90)), Some(Money(cents * 10_000)));
    let source = Source { model: Some("demo".into()), account: Some("demo".into()), running_total: None };
    events.push(Event::Spent { session: SessionId::new(card, 1), usage, source });
    events
}
