//! The `claude` runtime: Claude Code over stream-json. The process lives for one turn, and the next turn resumes it.

mod conversation;
pub mod hooks;
mod meter;
mod requests;
mod tools;
mod transcript;
mod wire;

use std::{ffi::OsString, fs::File, io, process::Stdio, time::Duration};

use grid_core::TurnEnd;

use crate::{Launch, Launcher, Line, Runtime, Turn, logs::append_to, runtime::failed, tail};
use conversation::Conversation;
use transcript::Transcript;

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
    async fn run(&self, launcher: &Launcher, mut turn: Turn, mut line: Line) -> TurnEnd {
        let mut ended = run(launcher, &turn, &mut line).await;
        // A conversation that was cut off before it was saved cannot be resumed, so another is begun.
        if matches!(ended, Ok((TurnEnd::Failed { .. }, false)))
            && turn.conversation.take().is_some()
            && !line.messages.is_closed()
        {
            ended = run(launcher, &turn, &mut line).await;
        }
        ended.map_or_else(|error| failed(format!("Claude Code could not run: {error}")), |(end, _)| end)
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
    argv.extend(turn.choice.model.iter().map(|model| format!("--model={model}").into()));
    argv.extend(turn.choice.effort.map(|effort| format!("--effort={effort}").into()));
    if let Some(conversation) = &turn.conversation {
        argv.extend(["--resume".into(), conversation.into()]);
    }
    // Named as an added folder, the worktree still gives its CLAUDE.md.
    for folder in turn.worktrees.iter().chain([&turn.folder, &turn.attachments]) {
        argv.extend(["--add-dir".into(), folder.into()]);
    }
    let clouds = CLOUDS.iter().filter(|(switch, _)| std::env::var_os(switch).is_some());
    let env = clouds.fold(turn.env.clone().passing(SIGN_IN), |env, (_, names)| env.passing(names));
    // The process ends with its turn, so nothing may be left to wake it later.
    let env = env.with("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    Launch::new(argv, &turn.worktrees[0], env.with("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1"))
}

/// Also says whether the conversation began.
async fn run(launcher: &Launcher, turn: &Turn, line: &mut Line) -> io::Result<(TurnEnd, bool)> {
    let (errors, transcript) = (turn.transcript.with_extension("stderr"), Transcript(append_to(&turn.transcript)?));
    let mut process = launcher.spawn(&launch(turn), [Stdio::piped(), Stdio::piped(), File::create(&errors)?.into()])?;
    let (stdin, stdout) = process.0.stdin.take().zip(process.0.stdout.take()).expect("both were piped");
    let mut conversation = Conversation::new(turn, line, stdin, stdout, transcript);
    let (end, has_begun) = (conversation.hold().await, conversation.has_begun);
    // With its input closed, it saves the conversation and exits. Mid-turn it would carry on, so it is stopped.
    if matches!(end, Ok(Some(_))) {
        drop(conversation);
        let _ = tokio::time::timeout(TIME_TO_EXIT, process.wait()).await;
    }
    let ended = process.stop().await;
    Ok((end?.unwrap_or_else(|| failed(format!("Claude Code {ended}\n{}", tail(&errors, 5)).trim_end())), has_begun))
}
