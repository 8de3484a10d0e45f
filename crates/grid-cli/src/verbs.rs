//! The table of verbs. Their doc comments are the help.

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    agent, app, backup, card, context::Context, daemon, demo, execution, guided, help, hooks, import, knowledge,
    manuals, mcp, memory, office, output::Done, plan, plugin, project, queue, receipt, recipe, review, runner,
    settings, tour, tui, update, usage, verify, wait, worktree,
};

#[derive(Parser)]
#[command(name = "grid", about = "Hand work to many coding agents, and trust what lands")]
#[command(disable_help_flag = true, disable_help_subcommand = true)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Option<Verb>,
    /// Answer in JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[arg(long, global = true, hide = true, value_parser = ["text", "json"])]
    format: Option<String>,
    /// Show how to use this command
    #[arg(long, global = true, action = clap::ArgAction::Help)]
    help: Option<bool>,
    /// Show the version
    #[arg(long)]
    pub version: bool,
}

impl Cli {
    pub fn wants_json(&self) -> bool {
        self.json || self.format.as_deref() == Some("json")
    }

    /// Without the other verbs, if this is one. clap would copy the global flags to each of them.
    pub fn narrowed_to(word: Option<&OsString>) -> clap::Command {
        let table = Self::command();
        let Some(verb) = word.and_then(|word| table.find_subcommand(word)) else { return table };
        let root = clap::Command::new("grid").disable_help_flag(true).disable_help_subcommand(true);
        root.args(table.get_arguments()).subcommand(verb)
    }

    /// With every verb's arguments, where a run builds only those of its own verb.
    pub fn whole() -> clap::Command {
        let mut table = Self::command();
        table.build();
        table
    }
}

// As arguments, a group's verbs are built only when the group is named.
#[derive(clap::Args)]
pub struct Group<V: Subcommand> {
    #[command(subcommand)]
    verb: V,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Watch one card cross all seven stages, in a scratch folder
    Tour,
    /// Make a git repository a project, starting the daemon if need be
    Init(project::Init),
    /// Open the board in your browser, starting the daemon if need be
    Open(daemon::Open),
    /// The live board and the Queue, in this terminal
    Tui,
    /// Start the daemon, and print its URL
    Start,
    /// Stop the daemon, and every process it started
    Stop(daemon::Stop),
    /// Stop the daemon, then start it
    Restart(daemon::Stop),
    /// Say whether the daemon runs, and where its files are
    Status,
    /// Follow the daemon's log
    Logs,
    /// Check the tools that Grid uses, and list the daemons on this machine
    Doctor,
    /// Write a demo project with a populated board
    Demo(demo::Args),
    /// File, read and move cards
    Card(Group<card::Verb>),
    /// See and answer what waits on you
    Queue(Group<queue::Verb>),
    /// Save and approve a card's plan
    Plan(Group<plan::Verb>),
    /// Work on a card that is in Doing
    Execution(execution::Args),
    /// Block until a check or a subcard changes
    Wait(wait::Args),
    /// Decide on finished work
    Review(Group<review::Verb>),
    /// Record and run a card's Verify rows
    Verify(Group<verify::Verb>),
    /// Run the project's apps in a card's worktree
    App(Group<app::Verb>),
    /// Check the signed receipts of landings
    Receipt(Group<receipt::Verb>),
    /// Look after the cards' worktrees
    Worktree(Group<worktree::Verb>),
    /// See the board's projects
    Projects(Group<project::ProjectsVerb>),
    /// Change how one project works
    Project(Group<project::Verb>),
    /// Read and change settings
    Settings(Group<settings::Verb>),
    /// Ask for a card's next step, and take it
    Workflow(Group<guided::workflow::Verb>),
    /// Read what an agent would be told
    Prompt(Group<guided::workflow::PromptVerb>),
    /// See what to pick up next
    Suggest(guided::suggest::Args),
    /// Turn a large piece of work into a masterplan
    Orchestrate(Group<guided::orchestrate::Verb>),
    /// Draft this repository's canonical docs as a card, and tell your own agent about Grid
    Onboard,
    /// Check the canonical and working docs
    Docs(Group<guided::docs::Verb>),
    /// Make a document step by step
    Recipe(Group<recipe::Verb>),
    /// Propose edits to Word and Excel files
    Office(Group<office::Verb>),
    /// Bring a whole board from another tracker
    Import(import::Args),
    /// Run agents and heavy checks on SSH hosts and Slurm
    Runner(Group<runner::Verb>),
    /// Run the daemon as a service
    Service(Group<daemon::service::Verb>),
    /// Find, read, check and update the skills kept beside the code
    Skills(Group<knowledge::skills::Verb>),
    /// Pick the skills, memory and files that a card needs
    Context(Group<knowledge::pack::Verb>),
    /// See the adapters, which tune that choice
    Adapter(Group<knowledge::pack::AdapterVerb>),
    /// List what this project wants done before a commit or another such step
    Triggers(knowledge::session::Triggers),
    /// Show where a session stands, as after a compaction
    Recover(knowledge::session::Recover),
    /// What agents are told about a project
    Memory(Group<memory::Verb>),
    /// Grid's hooks for Claude Code and git
    Hooks(Group<hooks::Verb>),
    /// Run standing agents and teams, and send them tasks
    Agent(Group<agent::Verb>),
    /// Offer Grid's verbs to any agent, as MCP tools
    Mcp(Group<mcp::Verb>),
    /// Show plan meters, cost, and where cards' time went
    Usage(usage::Args),
    /// Install, write and sign gate plugins
    Plugin(Group<plugin::Verb>),
    /// Write the workspace to a zip file, whether or not the daemon runs
    Backup(backup::Backup),
    /// Put a backup in place of the workspace, which is kept
    Restore(backup::Restore),
    /// Ask the update feed whether there is a newer build
    Update(update::Args),
    /// Print the completion script for a shell
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Write the man pages into a folder
    Man {
        /// Such as ~/.local/share/man/man1
        folder: std::path::PathBuf,
    },
    /// Show the version, and whether this is a packaged build
    Version,
    /// Show this table, or the guidance that agents work under
    Help(help::Args),
}

impl Verb {
    /// These narrate or stream, so they have no single answer.
    pub fn takes_json(&self) -> bool {
        !matches!(
            self,
            Verb::Tour
                | Verb::Tui
                | Verb::Open(_)
                | Verb::Start
                | Verb::Stop(_)
                | Verb::Restart(_)
                | Verb::Logs
                | Verb::Completions { .. }
                | Verb::Man { .. }
                | Verb::Mcp(Group { verb: mcp::Verb::Serve | mcp::Verb::Programs { .. } })
                | Verb::Agent(Group { verb: agent::Verb::Run(_) })
                | Verb::Review(Group { verb: review::Verb::Step(_) })
        )
    }

    pub fn run(self, cx: &Context) -> Done {
        match self {
            Verb::Tour => tour::run(),
            Verb::Init(args) => project::init(cx, args),
            Verb::Open(args) => daemon::open(cx, args),
            Verb::Start => daemon::start(cx),
            Verb::Stop(args) => daemon::stop(cx, &args),
            Verb::Restart(args) => daemon::stop(cx, &args).and_then(|()| daemon::start(cx)),
            Verb::Status => daemon::status(cx),
            Verb::Logs => daemon::logs(cx),
            Verb::Doctor => daemon::doctor(cx),
            Verb::Demo(args) => demo::run(cx, args),
            Verb::Card(Group { verb }) => verb.run(cx),
            Verb::Plan(Group { verb }) => verb.run(cx),
            Verb::Queue(Group { verb }) => verb.run(cx),
            Verb::Execution(args) => execution::run(cx, args),
            Verb::Wait(args) => wait::run(cx, args),
            Verb::Tui => tui::run(cx),
            Verb::Workflow(Group { verb }) => verb.run(cx),
            Verb::Prompt(Group { verb }) => verb.run(cx),
            Verb::Suggest(args) => args.run(cx),
            Verb::Orchestrate(Group { verb }) => verb.run(cx),
            Verb::Onboard => guided::onboard::run(cx),
            Verb::Docs(Group { verb }) => verb.run(cx),
            Verb::Recipe(Group { verb }) => verb.run(cx),
            Verb::Office(Group { verb }) => verb.run(cx),
            Verb::Import(args) => import::run(cx, args),
            Verb::Runner(Group { verb }) => verb.run(cx),
            Verb::Service(Group { verb }) => verb.run(cx),
            Verb::Skills(Group { verb }) => verb.run(cx),
            Verb::Context(Group { verb }) => verb.run(cx),
            Verb::Adapter(Group { verb }) => verb.run(cx),
            Verb::Triggers(args) => args.run(cx),
            Verb::Recover(args) => args.run(cx),
            Verb::Memory(Group { verb }) => verb.run(cx),
            Verb::Hooks(Group { verb }) => verb.run(cx),
            Verb::Review(Group { verb }) => verb.run(cx),
            Verb::Verify(Group { verb }) => verb.run(cx),
            Verb::App(Group { verb }) => verb.run(cx),
            Verb::Receipt(Group { verb }) => verb.run(cx),
            Verb::Worktree(Group { verb }) => verb.run(cx),
            Verb::Projects(Group { verb }) => verb.run(cx),
            Verb::Project(Group { verb }) => verb.run(cx),
            Verb::Settings(Group { verb }) => verb.run(cx),
            Verb::Plugin(Group { verb }) => verb.run(cx),
            Verb::Agent(Group { verb }) => verb.run(cx),
            Verb::Mcp(Group { verb }) => verb.run(cx),
            Verb::Usage(args) => usage::run(cx, args),
            Verb::Backup(args) => backup::back_up(cx, args),
            Verb::Restore(args) => backup::restore(cx, args),
            Verb::Update(args) => update::run(cx, args),
            Verb::Completions { shell } => manuals::completions(shell),
            Verb::Man { folder } => manuals::man(&folder),
            Verb::Version => help::version(cx),
            Verb::Help(args) => help::run(cx, &args),
        }
    }
}
