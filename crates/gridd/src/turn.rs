//! One turn of an agent, from its prompt to its last edit of the card.

use std::{
    env,
    path::{Path, PathBuf},
};

use grid_agents::{Acp, Claude, Codex, Environment, Line, Reports, Runtime as _, ShellCommand, TOKEN_VARIABLE, Turn};
use grid_api::{ADDRESS_VARIABLE, Home};
use grid_core::{
    Actor, Outcome, Refusal, Role, Runtime, Session, SessionId, SessionStatus, Slug, State, TurnEnd,
    ledger::Saved,
    memory::SHARED,
    prompt::{self, Setting},
};
use grid_system::locked;
use tokio::sync::mpsc;

use crate::{
    attendant::{Attendant, Attended},
    daemon::Daemon,
    placing::Placed,
    session_folder::SessionFolder,
};

/// The folder that puts this `grid` first on a session's PATH.
pub fn bin_folder(home: &Home) -> PathBuf {
    home.root.join("bin")
}

impl Daemon {
    /// Returns none if the core has already ended the turn.
    pub async fn take_turn(
        &self,
        slug: &Slug,
        id: &SessionId,
        mut woken: mpsc::UnboundedReceiver<()>,
    ) -> Result<Option<TurnEnd>, Refusal> {
        let Some((session, _)) = self.session(slug, id)? else { return Ok(None) };
        let started = self.report(slug, Outcome::TurnRunning { session: id.clone(), read: session.mail.len() }).await?;
        if !started.card.session.is_some_and(|now| (&now.id, now.status) == (id, SessionStatus::Running)) {
            return Ok(None);
        }
        let actor = Actor::Session { id: id.clone(), role: session.role, card: slug.clone() };
        self.merge_copy_or_log(&actor).await;
        let state = self.state(slug)?;
        // A runner may have no room for a long time.
        let placed = tokio::select! {
            placed = Box::pin(self.place(&state.card, &session)) => placed?,
            () = async { while woken.recv().await.is_some() {} } => return Ok(None),
        };
        let end = Box::pin(self.run_placed(&state, &session, &actor, placed, woken)).await;
        locked(&self.visits).remove(id);
        end
    }

    async fn run_placed(
        &self,
        state: &State,
        session: &Session,
        actor: &Actor,
        placed: Placed,
        woken: mpsc::UnboundedReceiver<()>,
    ) -> Result<Option<TurnEnd>, Refusal> {
        let (slug, id, place) = (&state.card.slug, &session.id, placed.site.place());
        if state.card.place.as_ref() != Some(&place) {
            self.report(slug, Outcome::Placed { place }).await?;
        }
        let mut turn = self.prepare_turn(state, session, placed)?;
        let token = if session.runtime == Runtime::Tmux {
            self.lasting_token(id, actor.clone())?
        } else {
            self.tokens.revoke(id);
            self.tokens.issue(actor.clone())
        };
        turn.env = turn.env.with(TOKEN_VARIABLE, token);
        // A reviewer works in a copy, so its turn can change nothing that git would show.
        let before = if session.role == Role::Reviewer { None } else { self.repositories.work(&state.card).await.ok() };

        let ((to_agent, messages), (reports, from_agent)) = (mpsc::unbounded_channel(), mpsc::unbounded_channel());
        let attendant = Attendant::new(self, state, session, to_agent);
        let line =
            Line { messages, reports: Reports(reports), hooks: self.sessions.hooks(id).receiver.lock_owned().await };
        let run = Box::pin(self.run_agent(state, session, turn, line));
        let (end, attended) = tokio::join!(run, attendant.attend(woken, from_agent));
        let end = match self.end_visit(actor).await {
            Err(refusal) if end == TurnEnd::Completed => {
                TurnEnd::Failed { cause: format!("its work could not be fetched: {}", refusal.message) }
            }
            _ => end,
        };
        self.merge_copy_or_log(actor).await;
        if let Some(before) = before
            && let Ok(after) = self.repositories.work(&state.card).await
        {
            let before = Saved::all(&state.card.checkouts, &before);
            self.report(slug, Outcome::Scanned { stage: state.card.stage, before, after }).await?;
        }
        Ok(match attended? {
            Attended::ToItsEnd => Some(end),
            Attended::CutShort(end) => Some(end),
            Attended::Dismissed => None,
        })
    }

    async fn merge_copy_or_log(&self, actor: &Actor) {
        let _ = self.merge_copy(actor).await.inspect_err(|refusal| tracing::warn!("{refusal}"));
    }

    async fn run_agent(&self, state: &State, session: &Session, turn: Turn, line: Line) -> TurnEnd {
        match session.runtime {
            Runtime::Claude => Claude::default().run(&self.launcher, turn, line).await,
            Runtime::Tmux => self.window(&session.id).run(&self.launcher, turn, line).await,
            Runtime::Codex => Codex.run(&self.launcher, turn, line).await,
            runtime @ (Runtime::Acp | Runtime::Gemini | Runtime::Copilot | Runtime::Opencode | Runtime::Qwen) => {
                Acp { runtime, command: state.settings.acp_command.0.clone() }.run(&self.launcher, turn, line).await
            }
            Runtime::Command => {
                ShellCommand(state.settings.agent_command.0.clone()).run(&self.launcher, turn, line).await
            }
            Runtime::Manual => TurnEnd::Completed,
        }
    }

    /// A session's first message. `copy` is the card's file as that session sees it.
    pub fn opening(&self, state: &State, role: Role, copy: &Path, worktrees: &[PathBuf]) -> Result<String, Refusal> {
        let project = &state.card.slug.project;
        let mut memory = self.store.layout.memory(project)?;
        if project != SHARED {
            memory.extend(self.store.layout.memory(SHARED)?);
        }
        let repo =
            state.card.places().first().map(|own| &own.repo).or(state.project.repos.first().map(|repo| &repo.path));
        let checks = repo.map(|repo| grid_git::config(repo)).transpose()?.unwrap_or_default().check_commands();
        // A runner's folder cannot be read from here.
        let here = worktrees.first().filter(|path| path.is_dir()).or(state.card.places().first().map(|own| &own.path));
        let index =
            |repo| tokio::task::block_in_place(|| crate::knowledge::index(state, role, here.unwrap_or(repo), repo));
        let knowledge = &repo.map(index).unwrap_or_default();
        Ok(prompt::opening(state, Setting { role, copy, worktrees, memory: &memory, checks: &checks, knowledge }))
    }

    fn prepare_turn(&self, state: &State, session: &Session, placed: Placed) -> Result<Turn, Refusal> {
        let (card, role, Placed { site, worktrees, own, attachments, home, address }) =
            (&state.card, session.role, placed);
        let checkout = card.places().first().ok_or_else(|| Refusal::failure("it has no worktree", "move it again"))?;
        let (config, folder) = (grid_git::config(&checkout.repo)?, SessionFolder::of(&self.home, &session.id));
        let (copy, temp) = (own.join(format!("{}.md", card.slug)), own.join("tmp"));

        let mut path = bin_folder(&self.home).into_os_string();
        path.extend([":".into(), env::var_os("PATH").unwrap_or_default()]);
        let env = Environment::ordinary()
            .passing(&config.env.pass)
            .with("PATH", path)
            .with("TMPDIR", temp)
            .with("GRID_HOME", home)
            .with("GRID_CARD_PATH", &copy)
            .with("GRID_STAGE", card.stage.as_str())
            .with("GRID_ROLE", role.as_str());
        let env = address.into_iter().fold(env, |env, address| env.with(ADDRESS_VARIABLE, address));
        let mut opening = self.opening(state, role, &copy, &worktrees)?;
        opening.extend(grid_agents::instructions::unread_by(session.runtime, &checkout.path));
        opening.extend(site.sandbox.as_ref().map(|_| prompt::SANDBOXED));
        Ok(Turn {
            folder: own,
            site,
            attachments,
            env,
            choice: state.choice_for(session.runtime, role.stage()),
            counted: session.counted.clone(),
            opening,
            mail: session.mail.iter().map(|mail| mail.text.clone()).collect(),
            conversation: session.conversation.clone(),
            transcript: folder.transcript(),
            secrets: Default::default(),
            worktrees,
        })
    }
}
