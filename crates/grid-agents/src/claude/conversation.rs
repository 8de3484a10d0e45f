//! One turn's exchange with a Claude Code process.

use std::{
    collections::HashMap,
    io,
    time::{Duration, Instant},
};

use grid_core::{Millis, Runtime, TurnEnd};
use serde_json::Value;
use tokio::{
    process::{ChildStdin, ChildStdout},
    task::{AbortHandle, JoinSet},
};

use super::{
    requests,
    tools::ToolUse,
    wire::{self, Asked, Block, Content, Incoming, Message, Request, System, TurnResult},
};
use crate::{
    Line, Report, Turn,
    meter::Meter,
    pipes::{self, Outgoing, json_lines},
    runtime::{failed, limited},
    transcript::Transcript,
};

const TIME_FOR_LAST_USAGE: Duration = Duration::from_secs(1);
/// On a subscription, each reading is also a request to the account's service.
const BETWEEN_READINGS: Duration = Duration::from_secs(15);

pub struct Conversation<'a> {
    turn: &'a Turn,
    line: &'a mut Line,
    incoming: pipes::Incoming,
    outgoing: Outgoing,
    transcript: Transcript,
    meter: Meter,
    is_subscription: bool,
    last_reading: Option<Instant>,
    /// Messages wait here until the hook is known to fail closed.
    early: Option<Vec<String>>,
    /// Results are not one for each input, so the turn is over only when every input has been named in one.
    unanswered: Vec<String>,
    answering: JoinSet<()>,
    by_request: HashMap<String, AbortHandle>,
    limit_resets: Option<Millis>,
    pub has_begun: bool,
}

impl<'a> Conversation<'a> {
    pub fn new(turn: &'a Turn, line: &'a mut Line, stdin: ChildStdin, stdout: ChildStdout) -> io::Result<Self> {
        let (outgoing, incoming) = json_lines(stdin, stdout);
        Ok(Self {
            transcript: Transcript::open(turn, &line.reports)?,
            meter: Meter::new(turn, &line.reports, Runtime::Claude),
            turn,
            line,
            incoming,
            outgoing,
            is_subscription: false,
            last_reading: None,
            early: Some(Vec::new()),
            unanswered: Vec::new(),
            answering: JoinSet::new(),
            by_request: HashMap::new(),
            limit_resets: None,
            has_begun: false,
        })
    }

    /// Returns none if the process went quiet, or the turn was stopped, before a result.
    pub async fn hold(&mut self) -> io::Result<Option<TurnEnd>> {
        self.send(wire::request(Asked::Initialize));
        loop {
            tokio::select! {
                text = self.incoming.next_line() => {
                    let Some(text) = text? else { return Ok(None) };
                    if let Some(end) = self.hear(&text)? {
                        return Ok(Some(end));
                    }
                }
                message = self.line.messages.recv() => match (message, &mut self.early) {
                    (Some(text), Some(early)) => early.push(text),
                    (Some(text), None) => self.pass_on(&text)?,
                    (None, _) => {
                        let _ = tokio::time::timeout(TIME_FOR_LAST_USAGE, self.read_last_usage()).await;
                        return Ok(None);
                    }
                },
                Some(_) = self.answering.join_next() => self.by_request.retain(|_, task| !task.is_finished()),
            }
        }
    }

    /// A turn that is cut off has no result to say what it used.
    async fn read_last_usage(&mut self) {
        self.send(wire::request(Asked::LastUsage));
        while self.has_begun
            && let Ok(Some(text)) = self.incoming.next_line().await
        {
            if let Ok(Incoming::ControlResponse { response }) = serde_json::from_str(&text)
                && response.request_id == Asked::LastUsage
            {
                return response.usage().into_iter().for_each(|totals| self.meter.read_all(totals, true));
            }
        }
    }

    fn send(&self, message: Value) {
        self.outgoing.send(message);
    }

    fn ask_usage(&mut self) {
        if !self.is_subscription || self.last_reading.is_none_or(|asked| asked.elapsed() > BETWEEN_READINGS) {
            self.last_reading = Some(Instant::now());
            self.send(wire::request(Asked::Usage));
        }
    }

    fn record(&mut self, message: Message) -> io::Result<()> {
        let Content::Blocks(blocks) = message.content else { return Ok(()) };
        blocks.into_iter().try_for_each(|block| match block {
            Block::Text { text } => self.transcript.said(&text),
            Block::ToolUse { name, input } => {
                requests::record(&ToolUse { tool_name: name, tool_input: input }, self.turn, &mut self.transcript)
            }
            Block::ToolResult { content } => self.transcript.returned(&content.text()),
            Block::Other => Ok(()),
        })
    }

    fn pass_on(&mut self, text: &str) -> io::Result<()> {
        self.say(text).map(|()| self.line.reports.send(Report::Read))
    }

    fn say(&mut self, text: &str) -> io::Result<()> {
        let uuid = uuid::Uuid::new_v4().to_string();
        self.transcript.told(text)?;
        // Text that starts with a slash would be taken for a command.
        self.send(wire::user(&uuid, &format!("[Grid] {text}")));
        self.unanswered.push(uuid);
        Ok(())
    }

    fn hear(&mut self, text: &str) -> io::Result<Option<TurnEnd>> {
        match serde_json::from_str(text).unwrap_or(Incoming::Other) {
            Incoming::ControlResponse { response } => match response.request_id {
                Asked::Initialize
                    if let Some(reply) = response.response.as_ref().filter(|reply| reply.hook_on_failure_supported) =>
                {
                    (self.meter.account, self.is_subscription) =
                        (reply.account.name(), reply.account.is_subscription());
                    self.open()?
                }
                Asked::Initialize => {
                    return Ok(Some(failed(
                        "this Claude Code is too old to enforce Grid's rules; run `claude update`",
                    )));
                }
                Asked::Usage => response.usage().into_iter().for_each(|totals| self.meter.read_all(totals, false)),
                Asked::LastUsage | Asked::AskEveryTime => {}
            },
            Incoming::System(System::Init { session_id }) => {
                self.has_begun = true;
                self.line.reports.send(Report::Conversation(session_id));
            }
            Incoming::System(System::CompactBoundary {}) => self.line.reports.send(Report::Compacted),
            // Without its classifier, auto mode refuses everything that it would have checked.
            Incoming::System(System::PermissionDenied { decision_reason_code })
                if decision_reason_code == wire::NO_CLASSIFIER =>
            {
                self.send(wire::request(Asked::AskEveryTime));
            }
            Incoming::ControlRequest { request_id, request } => {
                if matches!(request, Request::CanUseTool(_)) {
                    // The wait may be long.
                    self.ask_usage();
                }
                let (reports, outgoing) = (self.line.reports.clone(), self.outgoing.clone());
                let (id, cwd) = (request_id.clone(), self.turn.worktrees[0].clone());
                let answer = async move { outgoing.send(requests::answer(&id, request, &cwd, &reports).await) };
                self.by_request.insert(request_id, self.answering.spawn(answer));
            }
            Incoming::ControlCancelRequest { request_id } => {
                self.by_request.remove(&request_id).iter().for_each(AbortHandle::abort)
            }
            Incoming::Assistant { message } => self.record(message)?,
            Incoming::User { message } => {
                self.record(message)?;
                self.ask_usage();
            }
            Incoming::RateLimitEvent { rate_limit_info } => {
                self.limit_resets = rate_limit_info.blocks_until();
                self.meter.allow(rate_limit_info.windows());
            }
            Incoming::Result(result) => return Ok(self.end_of(result)),
            Incoming::System(_) | Incoming::Other => {}
        }
        Ok(None)
    }

    fn open(&mut self) -> io::Result<()> {
        self.send(wire::request(Asked::Usage));
        self.say(&self.turn.prompt(self.turn.conversation.is_some()))?;
        self.early.take().into_iter().flatten().try_for_each(|text| self.pass_on(&text))
    }

    fn end_of(&mut self, result: TurnResult) -> Option<TurnEnd> {
        self.unanswered.retain(|uuid| !result.user_message_uuids.contains(uuid));
        let is_last = result.is_error || self.unanswered.is_empty();
        if !result.model_usage.is_empty() {
            self.meter.read_all(wire::totals(&result.model_usage), is_last);
        }
        if !result.is_error {
            self.line.reports.send(Report::Answer(result.result.unwrap_or_default()));
            return is_last.then_some(TurnEnd::Completed);
        }
        let is_too_many = result.api_error_status == Some(429);
        Some(match is_too_many || result.api_error.as_deref() == Some("usage_limit_reached") {
            true => limited(self.limit_resets.filter(|_| is_too_many)),
            false => failed(result.result.unwrap_or_else(|| result.errors.join("; "))),
        })
    }
}
