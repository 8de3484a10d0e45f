//! Settings: one table gives each its key, type, default and meaning.

mod values;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
pub(crate) use values::Typed;
pub use values::{AgentOrOff, Count, ModeOrAsk, RungOrOff, Rungs, Strictness, When, Words};

use crate::{
    DeliverAfter, ForgeKind, Refusal, Rung, Runtime, Switch,
    delivery::{Style, wording::check_branch_template},
    matrix::{Cell, Choice},
    permission::Trust,
    place::Confinement,
    plan::PlanFormat,
    review::Reading,
    spend::{Limit, Money},
};

/// What a form needs to know of a setting.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct About {
    /// In Markdown.
    pub meaning: &'static str,
    /// Every value that it can have, or none if it is free text.
    pub choices: Vec<&'static str>,
}

/// What is special about a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// It widens what agents may do, so no agent may set it.
    OwnersAlone,
    /// It decides what is reviewed or how work lands, so only someone who may approve can set it.
    Deciding,
    /// It cannot differ between projects.
    WorkspaceWide,
    /// Open sessions are told when it changes.
    Told,
}

macro_rules! settings {
    ($($(#[doc = $doc:literal])+ $key:literal $field:ident: $kind:ty = $default:expr $(, $trait:ident)*;)+) => {
        /// The settings in force for one project.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct Settings {
            $($(#[doc = $doc])+ pub $field: $kind,)+
            /// The cells that differ from the built-in ones.
            pub matrix: BTreeMap<Cell, Choice>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self { $($field: $default,)+ matrix: BTreeMap::new() }
            }
        }

        impl Settings {
            const KEYS: &[&str] = &[$($key),+];

            pub fn get(&self, key: &str) -> Result<String, Refusal> {
                match key {
                    $($key => Ok(self.$field.to_string()),)+
                    _ => cell(key).map(|Cell(rung, stage)| self.choice(rung, stage).to_string()),
                }
            }

            fn set(&mut self, key: &str, value: &str) -> Result<(), Refusal> {
                match key {
                    $($key => self.$field = value.parse()?,)+
                    _ => drop(self.matrix.insert(cell(key)?, value.parse()?)),
                }
                Ok(())
            }

            pub fn about(key: &str) -> About {
                match key {
                    $($key => About { meaning: concat!($($doc),+).trim(), choices: <$kind>::choices() },)+
                    _ => About::default(),
                }
            }

            pub fn is(key: &str, wanted: Trait) -> bool {
                match key {
                    $($key => [$(Trait::$trait),*].contains(&wanted),)+
                    _ => false,
                }
            }
        }
    };
}

settings! {
    /// The agent that does the work, or with `manual` you. Until it is set, it is `claude` where that is installed.
    "runtime" runtime: Runtime = Runtime::Manual;
    /// The shell command that the `command` runtime runs for each turn.
    "agent.command" agent_command: Words = Words::default(), OwnersAlone;
    /// The shell command that starts the `acp` runtime's agent.
    "acp.command" acp_command: Words = Words::default(), OwnersAlone;
    /// The agent that takes over at a usage limit, such as `codex`.
    "agent.fallback" fallback: AgentOrOff = AgentOrOff(None), OwnersAlone;
    /// How often a failed turn is tried again.
    "agent.retries" retries: Count<0> = Count(2);
    /// The seconds without output or a `grid` command after which a turn has failed.
    "agent.silence" silence: Count = Count(1800);
    /// The seconds that an agent keeps its process while it waits for an answer.
    "agent.patience" patience: Count = Count(300);
    /// How many agents run at once.
    "sessions.max" most_sessions: Count = Count(10), WorkspaceWide;
    /// How many heavy checks run at once.
    "checks.heavy" most_heavy_checks: Count = Count(1), WorkspaceWide;
    /// How many of one card's nodes can be claimed at once.
    "tasks.max" most_claims: Count = Count(8);
    /// The US dollars that one card may spend before it stops and asks, or `off`.
    "budget.card" card_budget: Limit = Limit(Some(Money(50_000_000))), OwnersAlone;
    /// The US dollars that all cards may spend in a day before they stop and ask, or `off`.
    "budget.day" day_budget: Limit = Limit(Some(Money(250_000_000))), OwnersAlone, WorkspaceWide;
    /// The US dollars that standing agents may spend on all that follows from one task, or `off`.
    "budget.chain" chain_budget: Limit = Limit(Some(Money(10_000_000))), OwnersAlone, WorkspaceWide;
    /// How many messages between standing agents may follow one from another.
    "network.hops" most_hops: Count = Count(12), OwnersAlone, WorkspaceWide;
    /// The dollars that budgets count for a million tokens, where an agent reports no cost.
    "budget.rate" token_rate: Limit = Limit(Some(Money(1_000_000))), OwnersAlone, WorkspaceWide;
    /// Whether shell and web calls skip the runtime's own check.
    "permissions" trust: Trust = Trust::Standard, OwnersAlone, Told;
    /// Whether agents, checks and apps run in a sandbox. With `required`, they do not run without one.
    "sandbox" sandbox: Confinement = Confinement::Auto, OwnersAlone;
    /// The label of the runners that plan and build, if not this machine.
    "runner.agents" agents_runner: Words = Words::default(), OwnersAlone;
    /// The label of the runners for heavy checks, if not this machine.
    "runner.checks" checks_runner: Words = Words::default(), OwnersAlone;
    /// How strictly a plan is read.
    "planFormat" plan_format: PlanFormat = PlanFormat::Validated, Told;
    /// The hardest cards whose plans need no approval.
    "plan.auto" plans_approved_up_to: RungOrOff = RungOrOff(None), OwnersAlone;
    /// Whether `grid execution finish` hands a card in. With `off`, the builder writes the Review sections and moves it.
    "finishGate" finish_gate: Switch = Switch::On, Told;
    /// What becomes of work that leaves a skill naming a path or symbol which it removed.
    "skills.stale" stale_skills: Strictness = Strictness::Warn, OwnersAlone;
    /// The difficulties that get an independent reviewer, or `off`.
    "review.adversarial" reviewed_rungs: Rungs = Rungs(vec![Rung::Hard, Rung::VeryHard]), OwnersAlone;
    /// The hardest cards whose work needs no approval, if nothing about it asks for a look.
    "review.auto" work_approved_up_to: RungOrOff = RungOrOff(None), OwnersAlone;
    /// The most files that work approved by rule may change.
    "review.auto.files" most_files_approved: Count = Count(10), OwnersAlone;
    /// Which findings count, where some were recorded and some written by hand.
    "reviewCommands" review_commands: Reading = Reading::Command, Deciding;
    /// Which attention items count, where some were recorded and some written by hand.
    "attentionItems" attention_items: Reading = Reading::Command, Deciding;
    /// `local` merges into your base, and `push` pushes that too. `branch` pushes the card's own, and `pr` opens a request.
    "delivery" delivery: ModeOrAsk = ModeOrAsk(None), Told, Deciding;
    /// Whether the owner is asked before a card's first push.
    "deliver.askFirst" asks_first: Switch = Switch::On, OwnersAlone;
    /// The shape that work takes on the base.
    "deliver.style" style: Style = Style::Merge;
    /// When an agent is started in Deliver.
    "deliver.agent" deliver_agent: When = When::Needed;
    /// How many agents are sent to mend one card's delivery.
    "deliver.tries" repair_tries: Count<0> = Count(3);
    /// The seconds that a commit, fetch or push may take, with its hooks and signing.
    "deliver.timeout" git_timeout: Count = Count(300);
    /// A template for each card's branch.
    "branch.name" branch_name: Words = Words("grid/{slug}".into());
    /// A template for Grid's commits. With none, they follow the repository's convention.
    "commit.message" commit_message: Words = Words::default();
    /// A template for a request's title. With none, it is the commit's subject.
    "request.title" request_title: Words = Words::default();
    /// A template for a request's body. With none, it is the card's summary and the repository's own template.
    "request.body" request_body: Words = Words::default();
    /// Whether a request opens as a draft.
    "request.draft" request_draft: Switch = Switch::Off;
    /// Who is asked to review a request, with commas between. On GitHub, `org/team` too.
    "request.reviewers" request_reviewers: Words = Words::default();
    /// Whether Grid asks the forge to merge a request once its pipeline is green.
    "request.autoMerge" merges_requests: Switch = Switch::Off, OwnersAlone;
    /// The remote's forge, where its host's name does not say.
    "forge" forge: ForgeKind = ForgeKind::Auto;
    /// The root of the forge's API, where the remote's host does not give it. It is sent the owner's token.
    "forge.url" forge_url: Words = Words::default(), OwnersAlone;
    /// The seconds between looks at an open request.
    "forge.poll" forge_poll: Count = Count(30);
    /// With `off`, agents work in the user's own checkout, and Grid neither commits nor lands.
    "worktrees" worktrees: Switch = Switch::On, OwnersAlone;
    /// The absolute path of the folder for new worktrees, if not `<GRID_HOME>/worktrees`.
    "worktrees.folder" worktrees_folder: Words = Words::default(), OwnersAlone;
    /// The stage that Deliver follows.
    "deliverAfter" deliver_after: DeliverAfter = DeliverAfter::Review, Told, Deciding;
    /// Whether the owner's own agent may approve, and change the plugins, from its shell.
    "assistant.approve" assistant_approves: Switch = Switch::Off, OwnersAlone;
    /// Whether the owner is notified when something needs them.
    "notify" notifies: Switch = Switch::On;
    /// A shell command that notifies, in place of the desktop.
    "notify.command" notify_command: Words = Words::default(), OwnersAlone;
    /// The workspace's own wording of `grid help testing`.
    "guidance.testing" testing_guidance: Words = Words::default(), Told, Deciding;
    /// The workspace's own wording of `grid help permissions`.
    "guidance.permissions" permissions_guidance: Words = Words::default(), Told, Deciding;
    /// The workspace's own wording of `grid help authorization`.
    "guidance.authorization" authorization_guidance: Words = Words::default(), Told, Deciding;
    /// The workspace's own wording of `grid help handoffs`.
    "guidance.handoffs" handoffs_guidance: Words = Words::default(), Told, Deciding;
}

fn cell(key: &str) -> Result<Cell, Refusal> {
    Cell::all().find(|cell| cell.to_string() == key).ok_or_else(|| {
        let fix = format!("use one of: {}, matrix.<difficulty>.<stage>", Settings::KEYS.join(", "));
        Refusal::usage(format!("`{key}` is not a setting"), fix)
    })
}

impl Settings {
    pub fn keys() -> impl Iterator<Item = String> {
        Self::KEYS.iter().map(|key| (*key).into()).chain(Cell::all().map(|cell| cell.to_string()))
    }

    pub fn under(mut self, overrides: &Overrides) -> Self {
        // An override holds only what has been read once already.
        overrides.0.iter().for_each(|(key, value)| drop(self.set(key, value)));
        self
    }
}

/// The settings that a workspace or a project has chosen for itself, as they are typed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "BTreeMap<String, String>")]
pub struct Overrides(BTreeMap<String, String>);

impl Overrides {
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Sets a key, or with no value returns it to what it inherits.
    pub fn set(&mut self, key: &str, value: Option<&str>) -> Result<(), Refusal> {
        let mut read = Settings::default();
        let Some(value) = value else { return read.get(key).map(|_| drop(self.0.remove(key))) };
        read.set(key, value)?;
        check_branch_template(&read.branch_name.0)?;
        if !read.worktrees_folder.0.is_empty() && !read.worktrees_folder.0.starts_with('/') {
            return Err(Refusal::usage(format!("`{value}` is not an absolute path"), "give the folder's whole path"));
        }
        self.0.insert(key.into(), read.get(key)?);
        Ok(())
    }
}

impl TryFrom<BTreeMap<String, String>> for Overrides {
    type Error = Refusal;

    fn try_from(written: BTreeMap<String, String>) -> Result<Self, Refusal> {
        let mut overrides = Self::default();
        written.iter().try_for_each(|(key, value)| overrides.set(key, Some(value)))?;
        Ok(overrides)
    }
}
