//! Requests about what agents have used, and their replies.

use grid_core::{
    Millis,
    lead::{Lead, Sink},
    spend::{Figure, Key, Money, UNKNOWN, Usage, Window},
    text::counted,
};

use crate::wire;

pub const DEFAULT_DAYS: u32 = 30;

wire! { requests:
    /// How much of each subscription's allowances has gone, as its agent last said.
    pub struct ShowMeters {}

    /// The cost table. Days are counted in UTC, and end with today.
    pub struct ShowCost {
        pub by: Key,
        /// 30 unless given.
        pub days: Option<u32>,
    }

    /// Where the time went of the top-level cards that closed in these days.
    pub struct ShowLeadTime {
        /// 30 unless given.
        pub days: Option<u32>,
        pub project: Option<String>,
    }
}

wire! { replies:
    pub struct MeterList {
        pub accounts: Vec<Allowance>,
    }

    pub struct Allowance {
        pub account: String,
        pub read_at: Millis,
        /// Those that have reset since are left out.
        pub windows: Vec<Window>,
    }

    pub struct CostTable {
        pub by: Key,
        pub days: u32,
        /// The dearest first, or by day the oldest.
        pub rows: Vec<CostRow>,
        pub total: CostRow,
    }

    /// A figure that no agent reported is null.
    pub struct CostRow {
        pub key: String,
        pub input_tokens: Option<u64>,
        pub output_tokens: Option<u64>,
        pub micro_usd: Option<Money>,
        /// Whether some tokens went unreported, so that the figures are only a floor.
        pub lacks_tokens: bool,
        pub lacks_cost: bool,
    }

    pub struct LeadReport {
        pub days: u32,
        pub project: Option<String>,
        pub cards: u32,
        pub hours: f64,
        /// The largest first.
        pub sinks: Vec<SinkRow>,
        /// The share of tool calls that only waited or looked. Null if no agent reported its calls.
        pub polling_share: Option<f64>,
        /// How many of each kind were started. Null if no agent reported its calls.
        pub subagents: Option<std::collections::BTreeMap<String, u32>>,
        pub review_bounces: u32,
        pub deliver_bounces: u32,
        pub heavy_check_wait_hours: f64,
        pub sessions_ended_by_restart: u32,
        /// Null if Copilot ran and reported none.
        pub copilot_tokens: Option<u64>,
    }

    pub struct SinkRow {
        pub sink: Sink,
        pub hours: f64,
        /// From 0 to 1.
        pub share: f64,
    }
}

impl CostRow {
    pub fn new(key: String, usage: Usage) -> Self {
        let (input_tokens, output_tokens, micro_usd) = (usage.input().known, usage.output().known, usage.price().known);
        Self {
            key,
            input_tokens,
            output_tokens,
            micro_usd,
            lacks_tokens: usage.lacks_tokens,
            lacks_cost: usage.lacks_cost,
        }
    }

    /// Tokens in, tokens out and cost, as people are shown them.
    pub fn cells(&self) -> [String; 3] {
        let tokens =
            |known: Option<u64>| Figure { known: known.map(in_thousands), is_floor: self.lacks_tokens }.to_string();
        [
            tokens(self.input_tokens),
            tokens(self.output_tokens),
            Figure { known: self.micro_usd, is_floor: self.lacks_cost }.to_string(),
        ]
    }
}

/// In a unit that suits its size.
pub fn duration(hours: f64) -> String {
    match hours * 60.0 {
        ..1.0 => format!("{:.0} s", hours * 3600.0),
        minutes @ ..60.0 => format!("{minutes:.0} min"),
        _ => format!("{hours:.1} h"),
    }
}

fn in_thousands(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", in_thousands(count / 1000), count % 1000) }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

impl LeadReport {
    pub fn new(days: u32, project: Option<String>, lead: Lead) -> Self {
        let (hours, total) = (|millis: u64| millis as f64 / 3_600_000.0, lead.total_millis());
        let row = |(sink, millis): (&Sink, &u64)| SinkRow {
            sink: *sink,
            hours: hours(*millis),
            share: *millis as f64 / total as f64,
        };
        let mut sinks: Vec<_> = lead.millis.iter().map(row).collect();
        sinks.sort_by(|one, other| other.hours.total_cmp(&one.hours));
        let has_calls = lead.activity.calls > 0;
        Self {
            days,
            project,
            cards: lead.cards,
            hours: hours(total),
            sinks,
            polling_share: has_calls.then(|| f64::from(lead.activity.polls) / f64::from(lead.activity.calls)),
            subagents: has_calls.then_some(lead.activity.subagents),
            review_bounces: lead.review_bounces,
            deliver_bounces: lead.deliver_bounces,
            heavy_check_wait_hours: hours(lead.heavy_wait_millis),
            sessions_ended_by_restart: lead.cut_by_restart,
            copilot_tokens: lead.copilot.tokens().known,
        }
    }

    pub fn heading(&self) -> String {
        let (cards, days) = (counted(self.cards as usize, "top-level card"), counted(self.days as usize, "day"));
        format!("{cards} closed in the last {days}, with {} of lead time", duration(self.hours))
    }

    /// Each figure beside the sinks, with its name.
    pub fn lines(&self) -> [(&'static str, String); 6] {
        let mix = |started: &std::collections::BTreeMap<String, u32>| match started.is_empty() {
            true => "none".into(),
            false => Vec::from_iter(started.iter().map(|(kind, count)| format!("{kind} {count}"))).join(", "),
        };
        [
            ("polling share", self.polling_share.map(|share| format!("{} of tool calls", percent(share)))),
            ("subagent mix", self.subagents.as_ref().map(mix)),
            ("bounces", Some(format!("{} from review, {} from deliver", self.review_bounces, self.deliver_bounces))),
            ("heavy-check queue wait", Some(duration(self.heavy_check_wait_hours))),
            ("sessions ended by a daemon restart", Some(self.sessions_ended_by_restart.to_string())),
            ("Copilot tokens", self.copilot_tokens.map(|tokens| tokens.to_string())),
        ]
        .map(|(name, figure)| (name, figure.unwrap_or(UNKNOWN.into())))
    }
}
