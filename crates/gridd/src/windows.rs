//! Sessions that have a tmux window, and so outlive both their turns and the daemon.

use std::{
    fs,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    time::{Duration, Instant},
};

use grid_agents::{HookCall, Server, Window, hooks};
use grid_core::{Actor, Card, Outcome, Refusal, Runtime, SessionId, Slug, question::Topic};
use serde_json::{Value, json};
use tokio::sync::oneshot;

use crate::{daemon::Daemon, session_folder::SessionFolder, sessions::Hooks, tokens::secret};

/// Well within the minute that a hook is given.
const WAIT_FOR_TURN: Duration = Duration::from_secs(30);
const LOOK_FOR_TURN: Duration = Duration::from_millis(200);

pub fn server(home: &grid_api::Home) -> Server {
    Server { socket: home.root.join("run/tmux") }
}

impl Daemon {
    pub fn window(&self, session: &SessionId) -> Window {
        server(&self.home).window(&session.0)
    }

    /// A window's environment cannot change, so its token is kept for as long as its session.
    pub fn lasting_token(&self, id: &SessionId, actor: Actor) -> Result<String, Refusal> {
        let path = SessionFolder::of(&self.home, id).token();
        let token = match fs::read_to_string(&path) {
            Ok(token) if !token.is_empty() => token,
            _ => {
                let (token, file) =
                    (secret(), fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&path));
                file.and_then(|mut file| file.write_all(token.as_bytes()))
                    .map_err(|error| Refusal::file(&path, error))?;
                token
            }
        };
        self.tokens.admit(&token, actor);
        Ok(token)
    }

    /// Takes up the windows that the last daemon left, and closes those whose sessions are over.
    pub async fn adopt_windows(&self) -> Result<(), Refusal> {
        let mut unclaimed = server(&self.home).windows().await;
        if unclaimed.is_empty() {
            return Ok(());
        }
        for Card { slug, session, .. } in self.store.read(|reader| reader.with_session())? {
            let Some(session) = session.filter(|session| session.runtime == Runtime::Tmux) else { continue };
            if unclaimed.extract_if(.., |window| *window == self.window(&session.id)).next().is_some() {
                self.lasting_token(
                    &session.id,
                    Actor::Session { id: session.id.clone(), role: session.role, card: slug },
                )?;
            }
        }
        futures_util::future::join_all(unclaimed.iter().map(Window::close)).await;
        Ok(())
    }

    /// Work that the user starts in a window is a turn like any other, so its hook waits until it has one.
    pub async fn pass_hook(&self, card: &Slug, id: &SessionId, input: Value) -> Result<Value, Refusal> {
        let (session, _) = self
            .session(card, id)?
            .filter(|(session, _)| matches!(session.runtime, Runtime::Tmux | Runtime::Codex))
            .ok_or_else(|| id.is_over())?;
        let (Hooks { sender, receiver }, started) = (self.sessions.hooks(id), Instant::now());
        let has_turn = || receiver.try_lock().is_err();
        let is_work = hooks::is_work(&input);
        while is_work || has_turn() {
            let (reply, mut output) = oneshot::channel();
            let _ = sender.send(HookCall { input: input.clone(), reply });
            loop {
                if is_work && !has_turn() {
                    let (now, card) = self.session(card, id)?.ok_or_else(|| id.is_over())?;
                    let is_over_budget = card.questions.iter().any(|open| matches!(open.topic, Topic::Budget { .. }));
                    if session.runtime != Runtime::Tmux || is_over_budget || started.elapsed() > WAIT_FOR_TURN {
                        let cause = format!("{} cannot have a turn now; see grid card show {0}", card.slug);
                        return Ok(hooks::without_turn(&input, &cause));
                    }
                    if !now.is_live() {
                        self.report(&card.slug, Outcome::Typed { session: id.clone() }).await?;
                    }
                }
                match tokio::time::timeout(LOOK_FOR_TURN, &mut output).await {
                    Ok(Ok(output)) => return Ok(output),
                    // The turn that took it was ending.
                    Ok(Err(_)) if is_work => break tokio::time::sleep(LOOK_FOR_TURN).await,
                    Err(_) if is_work || has_turn() => {}
                    _ => return Ok(json!({})),
                }
            }
        }
        Ok(json!({}))
    }

    /// Ends a session's turn, and with a window that too once the session is over.
    pub async fn stop_agent(&self, card: &Card, id: &SessionId) {
        self.sessions.stop(id).await;
        let token = SessionFolder::of(&self.home, id).token();
        if token.exists() {
            if card.session.as_ref().is_some_and(|open| open.id == *id) {
                return;
            }
            self.window(id).close().await;
            let _ = fs::remove_file(token);
        }
        self.sessions.forget_hooks(id);
        self.tokens.revoke(id);
    }
}
