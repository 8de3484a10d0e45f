//! A board to look around in. Its project has no repository, so moving its cards starts no agent.

mod progress;

use grid_core::{
    Actor, CardType, Command, Decision, Facts, Refusal, Rung, Slug, Stage,
    text::{CardFile, Fields},
};

use crate::{Filter, Txn, txn::OnDisk};

pub const DEMO_PROJECT: &str = "demo";

struct Sample {
    title: &'static str,
    stage: Stage,
    kind: CardType,
    rung: Rung,
    request: &'static str,
    plan: &'static str,
    /// Needs your eyes, then What changed.
    review: Option<(&'static str, &'static str)>,
}

/// The second card waits on the fourth.
const SAMPLES: [Sample; 9] = [
    Sample {
        title: "Export orders as CSV",
        stage: Stage::Inbox,
        kind: CardType::Feature,
        rung: Rung::Easy,
        request: "Accounts want each month's orders in a spreadsheet.",
        plan: "",
        review: None,
    },
    Sample {
        title: "Email a receipt after checkout",
        stage: Stage::Inbox,
        kind: CardType::Feature,
        rung: Rung::Medium,
        request: "Send the order's lines and total once the payment has cleared.",
        plan: "",
        review: None,
    },
    Sample {
        title: "Compare two search libraries",
        stage: Stage::Prepare,
        kind: CardType::Research,
        rung: Rung::Medium,
        request: "Product search misses plurals and misspellings.",
        plan: "1. Collect fifty real queries.\n2. Score both libraries on them.",
        review: None,
    },
    Sample {
        title: "Retry failed payments",
        stage: Stage::Doing,
        kind: CardType::Feature,
        rung: Rung::Hard,
        request: "A timeout at the payment provider loses the order.",
        plan: "1. Give each charge an idempotency key.\n2. Retry three times, backing off.",
        review: None,
    },
    Sample {
        title: "Fix the login form on phones",
        stage: Stage::Review,
        kind: CardType::Bug,
        rung: Rung::Easy,
        request: "The keyboard covers the submit button.",
        plan: "1. Scroll the focused field into view.",
        review: Some((
            "- [minor] The form now moves on focus. It may feel abrupt on a slow phone.",
            "The form scrolls above the keyboard.",
        )),
    },
    Sample {
        title: "Round tax once per order",
        stage: Stage::Review,
        kind: CardType::Bug,
        rung: Rung::Hard,
        request: "Totals are a cent out when an order has many lines.",
        plan: "1. Sum the lines before rounding.\n2. Add the failing order as a test.",
        review: Some((
            "- [important] Past invoices keep their old totals. Reprinting one will not match a fresh order.",
            "Tax is rounded on the total, not on each line.",
        )),
    },
    Sample {
        title: "Upgrade the database driver",
        stage: Stage::Deliver,
        kind: CardType::Chore,
        rung: Rung::Trivial,
        request: "The current version leaks connections.",
        plan: "",
        review: Some(("none", "The driver is one minor version newer.")),
    },
    Sample {
        title: "Show stock levels on product pages",
        stage: Stage::Verify,
        kind: CardType::Feature,
        rung: Rung::Medium,
        request: "Say when fewer than five are left.",
        plan: "1. Add stock to the product query.\n2. Draw the badge.",
        review: Some(("none", "A badge appears when stock is under five.")),
    },
    Sample {
        title: "Add a health endpoint",
        stage: Stage::Close,
        kind: CardType::Chore,
        rung: Rung::Trivial,
        request: "The load balancer needs something to poll.",
        plan: "",
        review: Some(("none", "`GET /health` answers 200.")),
    },
];

impl Sample {
    fn text(&self, blocked_by: Vec<Slug>) -> String {
        let mut file = CardFile::default();
        let Self { stage, kind, rung, .. } = *self;
        file.set_fields(&Fields { title: self.title.into(), stage, kind, rung, parent: None, blocked_by }, 0);
        file.body = format!("{}\n", self.request);
        if !self.plan.is_empty() {
            file.body += &format!("\n## Plan\n\n{}\n", self.plan);
        }
        if let Some((eyes, changed)) = self.review {
            file.body += &format!(
                "\n## Review\n\n### Needs your eyes\n\n{eyes}\n\n### Assumptions\n\nnone\n\n\
                 ### What changed\n\n{changed}\n\n### How to test\n\nRun the shop's tests.\n"
            );
        }
        file.to_string()
    }
}

impl Txn<'_> {
    /// Writes the demo's cards, and returns how many. With `force` they replace those of an earlier demo.
    pub fn write_demo(&mut self, force: bool) -> Result<usize, Refusal> {
        if self.projects.get().project(DEMO_PROJECT).is_ok_and(|project| !project.repos.is_empty()) {
            let fix = "write the demo elsewhere with --workspace <dir>";
            return Err(Refusal::decision("one of your own repositories is the project named demo", fix));
        }
        let earlier = self.read.cards(&Filter { projects: vec![DEMO_PROJECT.into()], ..Filter::default() })?;
        if !earlier.is_empty() && !force {
            return Err(Refusal::decision("the demo project already exists", "grid demo --force replaces its cards"));
        }
        earlier.iter().try_for_each(|card| self.remove(&card.slug))?;
        for (position, sample) in SAMPLES.iter().enumerate() {
            let slug = self.next_slug(DEMO_PROJECT)?;
            let blocker = (position == 1).then(|| Slug { number: slug.number + 2, ..slug.clone() });
            let command = Command::Restore {
                text: sample.text(blocker.into_iter().collect()),
                checkouts: Vec::new(),
                proposals: Vec::new(),
            };
            let facts = Facts::new(Actor::Grid, grid_system::now());
            let _ = self.run(self.unfiled(&slug)?, &command, &facts, OnDisk::Nothing)?;
            let (text, events) = (self.read.text(&slug)?, progress::of(position, &slug));
            let decision = Decision { events, ..Decision::default() };
            self.record(self.load(&slug, &text)?, decision, &facts, OnDisk::Text(&text), false)?;
        }
        Ok(SAMPLES.len())
    }
}
