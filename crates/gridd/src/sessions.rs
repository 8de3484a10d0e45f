//! Runs agents' turns, and reports to the core how they go.

use std::{
    collections::HashMap,
    env, fs,
    path::PathBuf,
    sync::{Arc, Mutex},
};

use grid_agents::{Claude, Environment, Input, Line, Report, Runtime as _, ShellCommand, TOKEN_VARIABLE, Turn};
use grid_api::Home;
use grid_core::{
    Actor, Card, Outcome, Refusal, Runtime, Session, SessionId, SessionStatus, Slug, TurnEnd, permission::Bounds,
    prompt, text::CardFile,
};
use tokio::{sync::mpsc, task::JoinHandle};

use crate::{
    card_copy::SessionFolder,
    daemon::{Daemon, locked},
};

#[derive(Default)]
pub struct Sessions {
    turns: Mutex<HashMap<SessionId, Running>>,
    copies: Mutex<HashMap<SessionId, Arc<tokio::sync::Mutex<()>>>>,
}

struct Running {
    /// Tells the turn to look for new mail. Dropping it stops the turn.
    wake: mpsc::UnboundedSender<()>,
    task: JoinHandle<()>,
}

impl Sessions {
    /// Returns once the session has no process.
    pub async fn stop(&self, id: &SessionId) {
        let running = locked(&self.turns).remove(id);
        if let Some(Running { wake, task }) = running {
            drop(wake);
            let _ = task.await;
        }
        locked(&self.copies).remove(id);
    }

    pub async fn copy_turn(&self, id: &SessionId) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = locked(&self.copies).entry(id.clone()).or_default().clone();
        turn.lock_owned().await
    }
}

/// The folder that puts this `grid` first on a session's PATH.
pub fn bin_folder(home: &Home) -> PathBuf {
    home.root.join("bin")
}

impl Daemon {
    pub async fn wake_agent(self: &Arc<Self>, card: &Slug, id: &SessionId) {
        if locked(&self.sessions.turns).get(id).is_some_and(|running| running.wake.send(()).is_ok()) {
            return;
        }
        self.sessions.stop(id).await;
        let Ok(Some((session, card))) = self.session(card, id) else { return };
        if session.status != SessionStatus::Queued {
            return;
        }
        let ((wake, woken), daemon) = (mpsc::unbounded_channel(), self.clone());
        let task = tokio::spawn(async move {
            let end = daemon.take_turn(&card, &session, woken).await;
            let end = end.unwrap_or_else(|refusal| Some(TurnEnd::Failed { cause: refusal.to_string() }));
            if let Some(end) = end {
                tracing::info!("{} {end}", session.id);
                let reported = daemon.report(&card.slug, Outcome::TurnEnded { session: session.id, end }).await;
                let _ = reported.inspect_err(|refusal| tracing::error!("{}: {refusal}", card.slug));
            }
        });
        locked(&self.sessions.turns).insert(id.clone(), Running { wake, task });
    }

    fn session(&self, card: &Slug, id: &SessionId) -> Result<Option<(Session, Card)>, Refusal> {
        let card = self.card(card)?;
        Ok(card.session.clone().filter(|session| session.id == *id).map(|session| (session, card)))
    }

    /// Returns none if the turn was stopped.
    async fn take_turn(
        &self,
        card: &Card,
        session: &Session,
        woken: mpsc::UnboundedReceiver<()>,
    ) -> Result<Option<TurnEnd>, Refusal> {
        let (slug, id) = (&card.slug, &session.id);
        let actor = Actor::Session { id: id.clone(), role: session.role, card: slug.clone() };
        let mut turn = self.prepare_turn(card, session)?;
        self.merge_copy_or_log(&actor).await;
        let read = session.mail.len();
        self.report(slug, Outcome::TurnRunning { session: id.clone(), read }).await?;

        let token = self.tokens.issue(actor.clone());
        turn.env = turn.env.with(TOKEN_VARIABLE, &token);
        let ((inputs, agents_inputs), (agents_reports, reports)) =
            (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let run = self.run_agent(card, session.runtime, turn, Line { inputs: agents_inputs, reports: agents_reports });
        let (end, was_stopped) = tokio::join!(run, self.attend(slug, id, read, woken, inputs, reports));
        self.tokens.revoke(&token);
        self.merge_copy_or_log(&actor).await;
        Ok((!was_stopped?).then_some(end))
    }

    async fn merge_copy_or_log(&self, actor: &Actor) {
        let _ = self.merge_copy(actor).await.inspect_err(|refusal| tracing::warn!("{refusal}"));
    }

    async fn run_agent(&self, card: &Card, runtime: Runtime, turn: Turn, line: Line) -> TurnEnd {
        match runtime {
            Runtime::Claude => Claude.run(&self.launcher, turn, line).await,
            Runtime::Command => {
                let projects = &self.store.projects;
                let command = projects.settings(projects.get().project(&card.slug.project).ok()).agent_command;
                ShellCommand(command).run(&self.launcher, turn, line).await
            }
            Runtime::Manual => TurnEnd::Completed,
        }
    }

    /// Passes mail to a running turn and its reports to the core. Returns whether the turn was told to stop.
    async fn attend(
        &self,
        slug: &Slug,
        id: &SessionId,
        mut read: usize,
        mut woken: mpsc::UnboundedReceiver<()>,
        inputs: mpsc::UnboundedSender<Input>,
        mut reports: mpsc::UnboundedReceiver<Report>,
    ) -> Result<bool, Refusal> {
        let mut sent = read;
        loop {
            let mail = self.session(slug, id)?.map(|(session, _)| session.mail).unwrap_or_default();
            for mail in mail.into_iter().skip(sent) {
                sent += 1;
                let _ = inputs.send(Input::Say(mail.text));
            }
            let session = id.clone();
            let outcome = tokio::select! {
                wake = woken.recv() => match wake {
                    Some(()) => continue,
                    None => return Ok(true),
                },
                report = reports.recv() => match report {
                    Some(Report::Conversation(conversation)) => Outcome::ConversationNamed { session, conversation },
                    Some(Report::Read) => {
                        read += 1;
                        Outcome::TurnRunning { session, read }
                    }
                    None => return Ok(false),
                },
            };
            self.report(slug, outcome).await?;
        }
    }

    fn prepare_turn(&self, card: &Card, session: &Session) -> Result<Turn, Refusal> {
        let checkout = card.checkouts.first().ok_or_else(|| Refusal::failure("it has no worktree", "move it again"))?;
        let folder = SessionFolder::of(&self.home, &session.id);
        let (copy, temp) = (folder.copy(&card.slug), folder.temp());
        fs::create_dir_all(&temp).map_err(|error| Refusal::file(&temp, error))?;

        let mut path = bin_folder(&self.home).into_os_string();
        path.extend([":".into(), env::var_os("PATH").unwrap_or_default()]);
        let env = Environment::ordinary()
            .passing(&grid_git::config(&checkout.repo)?.env.pass)
            .with("PATH", path)
            .with("TMPDIR", temp)
            .with("GRID_HOME", &self.home.root)
            .with("GRID_CARD_PATH", &copy)
            .with("GRID_STAGE", card.stage.as_str())
            .with("GRID_ROLE", session.role.as_str());
        let body = CardFile::split(&self.store.read(|reader| reader.text(&card.slug))?)?.body;
        let worktrees = card.checkouts.iter().map(|checkout| checkout.path.clone()).collect();
        Ok(Turn {
            cwd: checkout.path.clone(),
            env,
            opening: prompt::opening(card, &body, session.role, &copy),
            mail: session.mail.iter().map(|mail| mail.text.clone()).collect(),
            conversation: session.conversation.clone(),
            bounds: Bounds { role: session.role, worktrees, folder: folder.own() },
            transcript: folder.transcript(),
        })
    }
}
