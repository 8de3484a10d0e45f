//! One turn of a session: starting its agent, and answering for the daemon while it runs.

use std::{
    ffi::OsString,
    fs,
    io::{Read, Write},
    path::Path,
    sync::Arc,
    time::Duration,
};

use grid_agents::{Asking, Claude, Environment, Line, Program, Report, Reports, Runtime, ShellCommand, Turn};
use grid_api::{AskForAgent, Spend};
use grid_core::{
    Refusal, TurnEnd,
    matrix::Choice,
    network::{AskKind, Delivery, Go, Leave, definition::PermissionMode},
    question::{Consent, Topic},
    spend::Usage,
    text::FILE_CAP_BYTES,
};
use tokio::{sync::mpsc, task::JoinSet};

use crate::{
    runner::Runner,
    session::{Saved, Session},
};

const LONGEST_SILENCE: Duration = Duration::from_secs(1800);
/// How often a running turn looks whether its task has been cancelled.
const LOOK_FOR_CANCEL: Duration = Duration::from_secs(5);

impl Runner {
    /// A turn with nothing to say yet. `scratch` is its own, and private.
    pub fn blank_turn(&self, scratch: &Path, model: Option<String>) -> Turn {
        let is_given = |name: &str| self.agent.file.command.is_some() || Program::CLAUDE.takes(name);
        let given = self.agent.variables.dotenv.iter().filter(|(name, _)| is_given(name));
        let files = self.agent.workspace.files();
        Turn {
            worktrees: vec![files.clone()],
            folder: if self.agent.file.command.is_some() { scratch.into() } else { files.clone() },
            attachments: files,
            env: given.fold(Environment::ordinary(), |env, (name, value)| env.with(name, value)),
            choice: Choice { model, ..Choice::default() },
            opening: String::new(),
            mail: Vec::new(),
            conversation: None,
            counted: Some(Default::default()),
            transcript: scratch.join("transcript.log"),
            secrets: self.agent.variables.secrets.clone(),
            site: self.site(scratch),
        }
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir, Refusal> {
        tempfile::tempdir_in(&self.private).map_err(|error| Refusal::file(&self.private, error))
    }

    /// Returns how it ended, and its last words. `keep` is given each change to what resumes it.
    pub async fn attend(
        self: &Arc<Self>,
        runtime: impl Runtime,
        turn: Turn,
        delivery: Option<i64>,
        mut keep: impl FnMut(&dyn Fn(&mut Saved)),
    ) -> (TurnEnd, String) {
        let ((stop, messages), (reports, mut reported)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let (line, mut answer, mut cut_short) = (Line::unhooked(messages, Reports(reports)).await, String::new(), None);
        let attend = async {
            let (mut stop, mut asking, mut silence) = (Some(stop), JoinSet::new(), Duration::ZERO);
            loop {
                let (usage, source, is_last) = match tokio::time::timeout(LOOK_FOR_CANCEL, reported.recv()).await {
                    Ok(None) => return,
                    Ok(Some(Report::Spent { usage, source, is_last })) => (usage, source, is_last),
                    Ok(Some(report)) => {
                        silence = Duration::ZERO;
                        match report {
                            Report::Answer(text) => answer = text,
                            Report::Conversation(id) => keep(&|saved| saved.conversation = Some(id.clone())),
                            Report::Rule { call, reply } => {
                                let ruling = self.agent.file.rule(self.agent.workspace.files(), &call);
                                self.debug(|| format!("{call}: {ruling:?}"));
                                let _ = reply.send(ruling);
                            }
                            Report::Ask(questions) => drop(asking.spawn(self.clone().ask(questions))),
                            _ => {}
                        }
                        continue;
                    }
                    Err(_) => {
                        while asking.try_join_next().is_some() {}
                        silence += if asking.is_empty() { LOOK_FOR_CANCEL } else { Duration::ZERO };
                        Default::default()
                    }
                };
                let total = source.running_total.clone();
                let go =
                    self.link.surely(Spend { delivery, usage, source }).await.map_or(Go::Gone, |verdict| verdict.go);
                if usage != Usage::default() || total.is_some() {
                    keep(&|saved| saved.counted.extend(total.clone()));
                }
                if stop.take_if(|_| (go != Go::Yes && !is_last) || silence > LONGEST_SILENCE).is_some() {
                    let silent = TurnEnd::Failed { cause: "it gave no sign of life for 30 minutes".into() };
                    cut_short = Some(if go == Go::Yes { silent } else { TurnEnd::Interrupted });
                }
            }
        };
        let (end, ()) = tokio::join!(runtime.run(&self.launcher, turn, line), attend);
        (cut_short.filter(|_| end != TurnEnd::Completed).unwrap_or(end), answer)
    }

    async fn ask(self: Arc<Self>, Asking { topics, reply, .. }: Asking) {
        let answers = async {
            if self.agent.file.permission_mode == Some(PermissionMode::DontAsk) {
                return Err("This agent never asks its owner. Go on without it.".into());
            }
            let mut answers = Vec::new();
            for topic in &topics {
                answers.push(self.ask_one(topic).await.map_err(|refusal| refusal.to_string())?);
            }
            Ok(answers)
        };
        let _ = reply.send(answers.await);
    }

    async fn ask_one(&self, topic: &Topic) -> Result<String, Refusal> {
        let (kind, options) = match topic {
            Topic::Inquiry(inquiry) => {
                (AskKind::Question, inquiry.options.iter().map(|option| self.agent.hide(option)).collect())
            }
            _ => (AskKind::Permission, Vec::new()),
        };
        let request = AskForAgent { kind, options, text: self.agent.hide(&topic.to_string()) };
        self.note(format!("a {kind} waits in the Queue"), &request.text);
        loop {
            return Ok(match (kind, self.link.surely(request.clone()).await?.answer) {
                (_, None) => continue,
                (AskKind::Question, Some(answer)) => answer,
                (_, Some(leave)) => {
                    if leave.parse() == Ok(Leave::Deny) { Consent::Deny } else { Consent::Once }.to_string()
                }
            });
        }
    }

    fn claude(&self, scratch: &Path, cause: i64) -> Result<Claude, Refusal> {
        let (agent, mut args) =
            (&self.agent, vec![OsString::from("--strict-mcp-config"), "--system-prompt-snapshot=off".into()]);
        // A sandbox hides the home, which is where a local daemon's address is found.
        let mut address = self.link.address.clone();
        address.url = if self.hidden.is_some() { Some(address.current()?) } else { address.url };
        let servers = agent.servers(&self.launcher.program, &address, cause).to_string();
        for (flag, text) in [
            ("mcp-config", servers),
            ("append-system-prompt-file", format!("{}\n\n{}", agent.instructions, self.recalled())),
        ] {
            let path = scratch.join(flag);
            fs::write(&path, text).map_err(|error| Refusal::file(&path, error))?;
            args.push(format!("--{flag}={}", path.display()).into());
        }
        args.extend(agent.readable.iter().map(|folder| format!("--add-dir={}", folder.display()).into()));
        args.extend(agent.file.max_turns.map(|most| format!("--max-turns={most}").into()));
        args.extend(agent.file.built_in_tools().map(|tools| format!("--tools={}", tools.join(",")).into()));
        args.extend(agent.file.allowed_tools.iter().flatten().map(|tool| format!("--allowedTools={tool}").into()));
        args.extend(
            agent.file.disallowed_tools.iter().flatten().map(|tool| format!("--disallowedTools={tool}").into()),
        );
        // Grid's own rulings bypass, since Claude Code refuses that mode to root.
        let mode = |mode| if mode == PermissionMode::BypassPermissions { PermissionMode::Default } else { mode };
        Ok(Claude { mode: agent.file.permission_mode.map(mode), args })
    }
}

impl Session {
    pub async fn take_turn(&mut self, delivery: &Delivery) -> Result<(TurnEnd, String), Refusal> {
        let (runner, transcript) = (self.runner.clone(), self.transcript());
        fs::create_dir_all(&self.folder).map_err(|error| Refusal::file(&self.folder, error))?;
        let scratch = runner.scratch()?;
        let blank = runner.blank_turn(scratch.path(), runner.agent.file.model.clone());
        let Some(command) = runner.agent.file.command.clone() else {
            let turn = Turn {
                opening: self.history(delivery).await,
                mail: vec![delivery.prompt()],
                conversation: self.saved.conversation.clone(),
                counted: Some(self.saved.counted.clone()),
                transcript,
                ..blank
            };
            let keep = |change: &dyn Fn(&mut Saved)| {
                change(&mut self.saved);
                let _ = self.save().inspect_err(|refusal| runner.note(&refusal.message, ""));
            };
            return Ok(runner.attend(runner.claude(scratch.path(), delivery.id)?, turn, Some(delivery.id), keep).await);
        };
        let env = blank
            .env
            .clone()
            .with("GRID_FROM", &delivery.message.from)
            .with("GRID_THREAD", delivery.thread.to_string());
        let (printed, turn) =
            (scratch.path().join("answer"), Turn { opening: delivery.message.text.clone(), env, ..blank });
        // Only its standard output is the answer.
        let command = format!("exec >\"${{GRID_REPORT%/*}}/answer\"\n{command}");
        let (mut end, _) = runner.attend(ShellCommand(command), turn, Some(delivery.id), |_| {}).await;
        if let TurnEnd::Failed { cause } = &mut end {
            *cause = format!("{cause}\n{}", grid_agents::tail(&printed, 5)).trim_end().into();
        }
        let mut answer = Vec::new();
        let _ = fs::File::open(printed).and_then(|file| file.take(FILE_CAP_BYTES as u64).read_to_end(&mut answer));
        let answer = String::from_utf8_lossy_owned(answer);
        let entry = runner.agent.hide(&format!("{}\n{answer}", delivery.prompt()));
        let written = fs::File::options()
            .create(true)
            .append(true)
            .open(&transcript)
            .and_then(|mut file| file.write_all(entry.as_bytes()));
        written.map(|()| (end, answer)).map_err(|error| Refusal::file(&transcript, error))
    }
}
