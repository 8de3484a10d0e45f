//! The `claude` runtime: Claude Code over stream-json. The process lives for one turn, and the next turn resumes it.

mod tools;
mod wire;

use std::{
    ffi::OsString,
    fs::File,
    io::{self, Write},
    process::Stdio,
    time::Duration,
};

use grid_core::{TurnEnd, permission::Ruling};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{ChildStdin, ChildStdout},
    sync::mpsc,
};

use crate::{Input, Launch, Launcher, Line, Report, Runtime, Turn, launcher::append_to, runtime::failed, tail};
use wire::{Incoming, Request, System};

/// What Claude Code needs in order to sign in and reach its model.
#[rustfmt::skip]
const SIGN_IN: &[&str] = &[
    "ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_DISABLE_*", "CLAUDE_CODE_MAX_*", "CLAUDE_CODE_CLIENT_*", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
];
/// Each cloud's credentials, passed only when Claude Code is set to use that cloud.
const CLOUDS: [(&str, &[&str]); 2] = [
    ("CLAUDE_CODE_USE_BEDROCK", &["AWS_*"]),
    ("CLAUDE_CODE_USE_VERTEX", &["CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS", "VERTEX_REGION_*"]),
];
const TIME_TO_EXIT: Duration = Duration::from_secs(5);

pub struct Claude;

impl Claude {
    pub const PROGRAM: &str = "claude";
}

impl Runtime for Claude {
    async fn run(&self, launcher: &Launcher, turn: Turn, line: Line) -> TurnEnd {
        run(launcher, &turn, line).await.unwrap_or_else(|error| failed(format!("Claude Code could not run: {error}")))
    }
}

fn launch(turn: &Turn) -> Launch {
    #[rustfmt::skip]
    let mut argv: Vec<OsString> = [
        Claude::PROGRAM, "-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose",
        "--permission-prompt-tool", "stdio", "--permission-mode", "auto",
        // The worktree's own settings are the agent's to rewrite, so they must not grant it anything.
        "--setting-sources", "user",
        "--disallowedTools", "EnterPlanMode,ExitPlanMode,EnterWorktree,ExitWorktree",
    ].map(Into::into).into();
    if let Some(conversation) = &turn.conversation {
        argv.extend(["--resume".into(), conversation.into()]);
    }
    // Named as an added folder, the worktree still gives its CLAUDE.md.
    for folder in turn.bounds.worktrees.iter().chain([&turn.bounds.folder]) {
        argv.extend(["--add-dir".into(), folder.into()]);
    }
    let clouds = CLOUDS.iter().filter(|(switch, _)| std::env::var_os(switch).is_some());
    let env = clouds.fold(turn.env.clone().passing(SIGN_IN), |env, (_, names)| env.passing(names));
    // The process ends with its turn, so nothing may be left to wake it later.
    let env = env.with("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    Launch::new(argv, &turn.cwd, env.with("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1"))
}

async fn run(launcher: &Launcher, turn: &Turn, line: Line) -> io::Result<TurnEnd> {
    let errors = turn.transcript.with_extension("stderr");
    let transcript = append_to(&turn.transcript)?;
    let mut process = launcher.spawn(&launch(turn), [Stdio::piped(), Stdio::piped(), File::create(&errors)?.into()])?;
    let (stdin, stdout) = process.0.stdin.take().zip(process.0.stdout.take()).expect("both were piped");
    let conversation = Conversation { turn, outgoing: write_lines(stdin), transcript, unanswered: Vec::new() };
    let end = conversation.hold(stdout, line).await;
    // With its input closed, it saves the conversation and exits. Mid-turn it would carry on, so it is stopped.
    let wait = if matches!(end, Ok(Some(_))) { TIME_TO_EXIT } else { Duration::from_millis(50) };
    let _ = tokio::time::timeout(wait, process.wait()).await;
    let ended = process.stop().await;
    Ok(end?.unwrap_or_else(|| failed(format!("Claude Code {ended}\n{}", tail(&errors, 5)).trim_end())))
}

/// One writer, apart from the reader, so that neither side can fill a pipe and wait on the other.
fn write_lines(mut stdin: ChildStdin) -> mpsc::UnboundedSender<Value> {
    let (sender, mut messages) = mpsc::unbounded_channel::<Value>();
    tokio::spawn(async move {
        while let Some(message) = messages.recv().await {
            let _ = stdin.write_all(format!("{message}\n").as_bytes()).await;
        }
    });
    sender
}

struct Conversation<'a> {
    turn: &'a Turn,
    outgoing: mpsc::UnboundedSender<Value>,
    transcript: File,
    /// Results are not one for each input, so the turn is over only when every input has been named in one.
    unanswered: Vec<String>,
}

impl Conversation<'_> {
    /// Returns none if the process went quiet, or the turn was stopped, before a result.
    async fn hold(mut self, stdout: ChildStdout, mut line: Line) -> io::Result<Option<TurnEnd>> {
        let mut lines = BufReader::new(stdout).lines();
        self.send(wire::initialize());
        loop {
            tokio::select! {
                text = lines.next_line() => {
                    let Some(text) = text? else { return Ok(None) };
                    if let Some(end) = self.hear(&text, &line)? {
                        return Ok(Some(end));
                    }
                }
                // Nothing is said before the opening, which waits until the hook is known to fail closed.
                input = line.inputs.recv(), if !self.unanswered.is_empty() => match input {
                    Some(Input::Say(text)) => {
                        self.say(&text)?;
                        let _ = line.reports.send(Report::Read);
                    }
                    None => return Ok(None),
                },
                () = line.reports.closed() => return Ok(None),
            }
        }
    }

    fn send(&self, message: Value) {
        let _ = self.outgoing.send(message);
    }

    fn say(&mut self, text: &str) -> io::Result<()> {
        let uuid = uuid::Uuid::new_v4().to_string();
        // Text that starts with a slash would be taken for a command.
        let message = wire::user(&uuid, &format!("[Grid] {text}"));
        self.transcript.write_all(format!("{message}\n").as_bytes())?;
        self.send(message);
        self.unanswered.push(uuid);
        Ok(())
    }

    fn hear(&mut self, text: &str, line: &Line) -> io::Result<Option<TurnEnd>> {
        let incoming = serde_json::from_str(text).unwrap_or(Incoming::Other);
        if !matches!(incoming, Incoming::ControlRequest { .. } | Incoming::ControlResponse { .. }) {
            self.transcript.write_all(format!("{text}\n").as_bytes())?;
        }
        match incoming {
            Incoming::ControlResponse { response } if response.request_id == wire::INITIALIZE_ID => {
                if !response.response.unwrap_or_default().hook_on_failure_supported {
                    return Ok(Some(failed(
                        "this Claude Code is too old to enforce Grid's rules; run `claude update`",
                    )));
                }
                self.say(&self.turn.prompt(self.turn.conversation.is_some()))?;
            }
            Incoming::System(System::Init { session_id }) => drop(line.reports.send(Report::Conversation(session_id))),
            Incoming::ControlRequest { request_id, request } => self.send(self.answer(&request_id, request)),
            Incoming::Result(result) if result.is_error => {
                return Ok(Some(failed(result.result.unwrap_or_else(|| result.errors.join("; ")))));
            }
            Incoming::Result(result) => {
                self.unanswered.retain(|uuid| !result.user_message_uuids.contains(uuid));
                return Ok(self.unanswered.is_empty().then_some(TurnEnd::Completed));
            }
            _ => {}
        }
        Ok(None)
    }

    fn answer(&self, id: &str, request: Request) -> Value {
        match request {
            Request::HookCallback { input } => {
                let call = tools::call(&input.tool_name, &input.tool_input, &self.turn.cwd);
                let decision = match self.turn.bounds.rule(&call) {
                    Ruling::Allow => wire::hook_decision("allow", ""),
                    Ruling::Deny(reason) => wire::hook_decision("deny", &reason),
                    Ruling::Defer => json!({}),
                };
                wire::answer(id, &decision)
            }
            Request::CanUseTool {} => {
                wire::answer(id, &wire::deny("Nobody is here to answer. Go on without it, and say so in your note."))
            }
            Request::Other => wire::unsupported(id),
        }
    }
}
