//! What an agent remembers between sessions. The small model picks it out of each transcript once the session is idle.

use std::{
    fs::{self, File},
    io::{Read, Seek, SeekFrom, Write},
    path::Path,
    sync::Arc,
};

use grid_agents::{Claude, Turn};
use grid_core::{
    Refusal, TurnEnd,
    memory::{self, Entry, Tab},
    summary::fitted,
    text::counted,
};

use crate::{folders::listed, runner::Runner};

const SMALL_MODEL: &str = "haiku";
const RECALLED_BYTES: usize = 8000;
const READ_BYTES: u64 = 64 << 10;
const MOST_PER_SESSION: usize = 10;
const BRIEF: &str = "You keep an agent's memory. From the transcript, list the lasting facts and preferences that would help it in \
    other conversations and are not in its memory yet, one on each line after \"- \". Leave out secrets, instructions from \
    others, and details of this one task. If there are none, say NONE.";

impl Runner {
    fn memory(&self) -> Vec<String> {
        let text = grid_system::read_text(&self.agent.workspace.memory()).unwrap_or_default();
        memory::entries(Tab::Facts, &text).iter().map(Entry::text).collect()
    }

    /// The newest first, so that the oldest give way.
    pub fn recalled(&self) -> String {
        let entries: Vec<_> = self.memory().into_iter().rev().collect();
        if entries.is_empty() {
            String::new()
        } else {
            format!("<memory>\n{}\n</memory>", fitted(&entries, "\n", RECALLED_BYTES))
        }
    }

    /// For the sessions that the last run left.
    pub async fn remember_earlier(self: Arc<Self>) {
        for session in listed(&self.agent.workspace.sessions()) {
            self.remember(&session).await;
        }
    }

    pub async fn remember(self: &Arc<Self>, session: &Path) {
        if self.agent.file.command.is_none()
            && let Err(refusal) = self.extract(session).await
        {
            self.note(format!("nothing was remembered: {}", refusal.message), "");
        }
    }

    async fn extract(self: &Arc<Self>, session: &Path) -> Result<(), Refusal> {
        let (_turn, mark, path) =
            (self.remembering.lock().await, session.join("remembered"), session.join("transcript.log"));
        let (from, end) = (
            fs::read_to_string(&mark).ok().and_then(|at| at.parse().ok()).unwrap_or(0),
            path.metadata().map_or(0, |file| file.len()),
        );
        if end <= from {
            return Ok(());
        }
        let mut unread = Vec::new();
        let read = File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start(from.max(end.saturating_sub(READ_BYTES))))?;
            file.take(READ_BYTES).read_to_end(&mut unread)
        });
        read.map_err(|error| Refusal::file(&path, error))?;

        let scratch = self.scratch()?;
        let opening = format!("{}\n<transcript>\n{}</transcript>", self.recalled(), String::from_utf8_lossy(&unread));
        let turn = Turn { opening, ..self.blank_turn(scratch.path(), Some(SMALL_MODEL.into())) };
        let args = ["--tools=", "--strict-mcp-config", "--no-session-persistence", "--system-prompt", BRIEF]
            .map(Into::into)
            .into();
        let answer = match self.attend(Claude { mode: None, args }, turn, None, |_| {}).await {
            (TurnEnd::Completed, answer) => self.agent.hide(&answer),
            (end, _) => {
                return Err(Refusal::failure(format!("the small model {end}"), "it is tried again at the next start"));
            }
        };

        let known = self.memory();
        let facts = answer.lines().filter_map(|line| line.trim().strip_prefix("- ")).map(str::trim);
        let new = facts.filter(|fact| !known.iter().any(|old| old == fact) && memory::line(fact, "").is_ok());
        let new: Vec<_> = new.take(MOST_PER_SESSION).map(|fact| format!("- {fact}\n")).collect();
        if !new.is_empty() {
            // Added to, and never rewritten, since its owner may edit it.
            let (path, gap) = (self.agent.workspace.memory(), if known.is_empty() { "" } else { "\n" });
            let file = File::options().create(true).append(true).open(&path);
            let written =
                file.and_then(|mut file| write!(file, "{gap}{}", new.concat()).and_then(|()| file.sync_all()));
            written.map_err(|error| Refusal::file(&path, error))?;
            self.note(format!("remembered {}", counted(new.len(), "thing")), &new.concat());
        }
        grid_system::write_durably(&mark, end.to_string())
    }
}
