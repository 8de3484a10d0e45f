//! Following an ACP session's updates: its words, its tool calls and what it has used.

use std::{
    collections::HashMap,
    io,
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard},
};

use agent_client_protocol::v1::schema::{self, *};
use grid_core::{
    Millis, Runtime,
    permission::Call,
    spend::{Money, Usage},
};
use grid_system::locked;
use serde::Deserialize;

use crate::{
    Report, Reports, Turn,
    claude::{tools::resolved, wire::RateLimit},
    meter::Meter,
    transcript::Transcript,
};

#[derive(Clone)]
pub struct Shared(pub Arc<Mutex<Follower>>);

impl Shared {
    pub fn lock(&self) -> MutexGuard<'_, Follower> {
        locked(&self.0)
    }
}

pub struct Follower {
    cwd: PathBuf,
    reports: Reports,
    transcript: Transcript,
    meter: Meter,
    /// What comes before the prompt is a replay of earlier turns.
    has_begun: bool,
    /// Words come in pieces, and are written in whole lines.
    words: String,
    /// Each tool call as its updates have left it, and whether the transcript has it.
    tools: HashMap<ToolCallId, (ToolCall, bool)>,
    has_cost: bool,
    pub model: Option<String>,
    pub runtime: Runtime,
    folders: Vec<PathBuf>,
    /// What its prompts have used, and what an agent that reports that only in its updates has said there.
    tokens: Option<Usage>,
    streamed: Usage,
    /// Why its last call was denied, until it goes on. The protocol has no room for a reason.
    pub denial: Option<String>,
    /// Copilot says a failure as its last words, and ends the turn as usual.
    pub error: Option<String>,
    pub limit_resets: Option<Millis>,
}

impl Follower {
    pub fn new(turn: &Turn, reports: &Reports, runtime: Runtime) -> io::Result<Self> {
        Ok(Self {
            cwd: turn.worktrees[0].clone(),
            reports: reports.clone(),
            transcript: Transcript::open(turn, reports)?,
            meter: Meter::new(turn, reports, runtime),
            has_begun: false,
            words: String::new(),
            tools: HashMap::new(),
            has_cost: false,
            model: None,
            runtime,
            folders: turn.folders(),
            tokens: None,
            streamed: Usage::default(),
            denial: None,
            error: None,
            limit_resets: None,
        })
    }

    pub fn name_agent(&mut self, name: String) {
        if self.meter.account == Runtime::Acp.as_str() {
            self.meter.account = name;
        }
    }

    pub fn begin(&mut self, prompt: &str) -> io::Result<()> {
        self.has_begun = true;
        self.transcript.told(prompt)
    }

    pub fn take(&mut self, notice: SessionNotification) -> io::Result<()> {
        match notice.update {
            _ if !self.has_begun => {}
            SessionUpdate::AgentMessageChunk(ContentChunk { content: ContentBlock::Text(piece), meta, .. }) => {
                if let Some(used) = meta.and_then(|meta| schema::Usage::deserialize(meta.get("usage")?).ok()) {
                    self.streamed += tokens_of(&used);
                }
                self.words += &piece.text;
                self.error =
                    piece.text.strip_prefix("Error: ").filter(|_| self.runtime == Runtime::Copilot).map(String::from);
                if let Some(end) = self.words.rfind('\n') {
                    self.transcript.said(self.words.drain(..=end).as_str())?;
                }
            }
            SessionUpdate::ToolCall(call) => {
                if !self.tools.contains_key(&call.tool_call_id) {
                    self.denial = None;
                }
                self.update(call.into())?
            }
            SessionUpdate::ToolCallUpdate(update) => self.update(update)?,
            SessionUpdate::UsageUpdate(UsageUpdate { cost, meta, .. }) => {
                if let Some(limit) = meta.and_then(|meta| RateLimit::deserialize(meta.get("_claude/rateLimit")?).ok()) {
                    self.limit_resets = limit.blocks_until();
                    self.meter.allow(limit.windows());
                }
                if let Some(cost) = cost.filter(|cost| cost.currency == "USD") {
                    let total = Usage { cost: Money::from_dollars(cost.amount), ..Usage::default() };
                    self.has_cost = true;
                    self.meter.read(&notice.session_id.0, self.model.as_deref(), total, false);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn merge(&mut self, update: ToolCallUpdate) -> &mut (ToolCall, bool) {
        let id = update.tool_call_id;
        let known = self.tools.entry(id.clone()).or_insert_with(|| (ToolCall::new(id, ""), false));
        known.0.update(update.fields);
        known
    }

    /// What a tool call would do. A request may give only what has changed since the call's last update.
    pub fn calls(&mut self, update: ToolCallUpdate) -> Vec<Call> {
        let (tool, was_written) = self.merge(update);
        let (tool, was_written) = (tool.clone(), std::mem::replace(was_written, true));
        if !was_written {
            let _ = self.record(&tool);
        }
        // Some agents ask before they look outside their first folder, and ask again before they write there.
        let input = tool.raw_input.clone().unwrap_or_default();
        let mut named = tool
            .locations
            .iter()
            .map(|place| place.path.clone())
            .chain(["path", "filepath"].iter().filter_map(|key| Some(input[key].as_str()?.into())))
            .chain(
                input["directories"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|folder| Some(folder.as_str()?.into())),
            )
            .peekable();
        let is_own =
            |path: PathBuf| self.folders.iter().any(|folder| resolved(&self.cwd.join(&path)).starts_with(folder));
        let only_looks = tool.kind == ToolKind::Read
            || (self.runtime == Runtime::Opencode && input.get("parentDir").or(input.get("directories")).is_some());
        if only_looks && named.peek().is_some() && named.all(is_own) { Vec::new() } else { self.calls_of(&tool) }
    }

    fn calls_of(&self, tool: &ToolCall) -> Vec<Call> {
        let input = tool.raw_input.clone().unwrap_or_default();
        let diffs = tool
            .content
            .iter()
            .filter_map(|content| if let ToolCallContent::Diff(diff) = content { Some(&diff.path) } else { None });
        let mut files: Vec<_> = tool
            .locations
            .iter()
            .map(|place| &place.path)
            .chain(diffs)
            .map(|path| resolved(&self.cwd.join(path)))
            .collect();
        files.dedup();
        match (tool.kind, input["command"].as_str()) {
            (ToolKind::Edit | ToolKind::Delete | ToolKind::Move, _) if !files.is_empty() => {
                files.into_iter().map(Call::Write).collect()
            }
            (ToolKind::Execute, command) => vec![Call::Shell(command.unwrap_or(&tool.title).into())],
            (ToolKind::Fetch, _) => vec![Call::Web(input["url"].as_str().unwrap_or(&tool.title).into())],
            _ => vec![Call::Other { tool: tool.name.clone().unwrap_or(tool.title.clone()), input: input.to_string() }],
        }
    }

    fn record(&mut self, tool: &ToolCall) -> io::Result<()> {
        self.transcript.said(&std::mem::take(&mut self.words))?;
        let name = tool.name.clone().unwrap_or_else(|| format!("{:?}", tool.kind));
        self.calls_of(tool).iter().try_for_each(|call| self.transcript.called(&name, call))
    }

    fn update(&mut self, update: ToolCallUpdate) -> io::Result<()> {
        let id = update.tool_call_id.clone();
        let is_over = matches!(self.merge(update).0.status, ToolCallStatus::Completed | ToolCallStatus::Failed);
        let Some((tool, was_written)) = is_over.then(|| self.tools.remove(&id)).flatten() else { return Ok(()) };
        if !was_written {
            self.record(&tool)?;
        }
        for call in self.calls_of(&tool) {
            if let (Call::Write(file), ToolCallStatus::Completed) = (call, tool.status) {
                self.reports.send(Report::Wrote(file));
            }
        }
        tool.content.iter().try_for_each(|content| match content {
            ToolCallContent::Content(Content { content: ContentBlock::Text(output), .. }) => {
                self.transcript.returned(&output.text)
            }
            _ => Ok(()),
        })
    }

    pub fn prompt_ended(&mut self, usage: Option<schema::Usage>) {
        // Copilot's figures run on from one prompt to the next.
        self.tokens.take_if(|_| self.runtime == Runtime::Copilot && usage.is_some());
        let streamed = Some(std::mem::take(&mut self.streamed)).filter(|used| !used.is_zero());
        usage
            .as_ref()
            .map(tokens_of)
            .or(streamed)
            .into_iter()
            .for_each(|used| *self.tokens.get_or_insert_default() += used);
    }

    /// Reports the turn's tokens. Its cost has been read along the way.
    pub fn finish(&mut self) -> io::Result<()> {
        if self.has_begun {
            let tokens = self.tokens.map(|used| (used.input_tokens, used.output_tokens));
            let mut usage = Usage::reported(tokens, self.has_cost.then_some(Money(0)));
            // OpenCode reports only its last request.
            usage.lacks_tokens |= self.runtime == Runtime::Opencode;
            self.meter.add(self.model.as_deref(), usage, true);
        }
        self.transcript.said(&std::mem::take(&mut self.words))
    }
}

/// Agents differ on whether cached and thought tokens are counted apart, but the total has each once.
fn tokens_of(used: &schema::Usage) -> Usage {
    let cached = used.cached_read_tokens.unwrap_or(0).saturating_add(used.cached_write_tokens.unwrap_or(0));
    let apart = used.input_tokens.saturating_add(cached);
    let input_tokens =
        if apart.saturating_add(used.output_tokens) <= used.total_tokens { apart } else { used.input_tokens };
    Usage {
        input_tokens,
        output_tokens: used.total_tokens.saturating_sub(input_tokens).max(used.output_tokens),
        ..Usage::default()
    }
}
