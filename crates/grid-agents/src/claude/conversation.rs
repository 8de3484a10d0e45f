//! One turn's exchange with a Claude Code process.

use std::{collections::HashMap, io, time::Duration};

use grid_core::{Millis, TurnEnd};
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{ChildStdin, ChildStdout},
    sync::mpsc,
    task::{AbortHandle, JoinSet},
};

use super::{
    meter::Meter,
    requests,
    transcript::Transcript,
    wire::{self, Asked, Incoming, System, TurnResult},
};
use crate::{Line, Report, Turn, runtime::failed};

const TIME_FOR_LAST_USAGE: Duration = Duration::from_secs(1);
/// For a usage limit that does not say when it resets.
const UNKNOWN_RESET: Duration = Duration::from_secs(900);

pub struct Conversation<'a> {
    turn: &'a Turn,
    line: &'a mut Line,
    incoming: Lines<BufReader<ChildStdout>>,
    outgoing: mpsc::UnboundedSender<Value>,
    transcript: Transcript,
    meter: Meter,
    /// Messages wait here until the hook is known to fail closed.
    early: Option<Vec<String>>,
    /// Results are not one for each input, so the turn is over only when every input has been named in one.
    unanswered: Vec<String>,
    answering: JoinSet<()>,
    by_request: HashMap<String, AbortHandle>,
    limit_resets: Option<Millis>,
    pub has_begun: bool,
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

impl<'a> Conversation<'a> {
    pub fn new(
        turn: &'a Turn,
        line: &'a mut Line,
        stdin: ChildStdin,
        stdout: ChildStdout,
        transcript: Transcript,
    ) -> Self {
        Self {
            turn,
            line,
            incoming: BufReader::new(stdout).lines(),
            outgoing: write_lines(stdin),
            transcript,
            meter: Meter::default(),
            early: Some(Vec::new()),
            unanswered: Vec::new(),
            answering: JoinSet::new(),
            by_request: HashMap::new(),
            limit_resets: None,
            has_begun: false,
        }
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
                return self.meter.read(response.usage(), true, &self.line.reports);
            }
        }
    }

    fn send(&self, message: Value) {
        let _ = self.outgoing.send(message);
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
                    if response.response.as_ref().is_some_and(|reply| reply.hook_on_failure_supported) =>
                {
                    self.open()?
                }
                Asked::Initialize => {
                    return Ok(Some(failed(
                        "this Claude Code is too old to enforce Grid's rules; run `claude update`",
                    )));
                }
                Asked::Baseline => self.meter.start_from(response.usage()),
                Asked::Usage => self.meter.read(response.usage(), false, &self.line.reports),
                Asked::LastUsage | Asked::AskEveryTime => {}
            },
            Incoming::System(System::Init { session_id }) => {
                self.has_begun = true;
                self.line.reports.send(Report::Conversation(session_id));
            }
            // Without its classifier, auto mode refuses everything that it would have checked.
            Incoming::System(System::PermissionDenied { decision_reason_code })
                if decision_reason_code == wire::NO_CLASSIFIER =>
            {
                self.send(wire::request(Asked::AskEveryTime));
            }
            Incoming::ControlRequest { request_id, request } => {
                let (reports, outgoing) = (self.line.reports.clone(), self.outgoing.clone());
                let (id, cwd) = (request_id.clone(), self.turn.worktrees[0].clone());
                let answer = async move { drop(outgoing.send(requests::answer(&id, request, &cwd, &reports).await)) };
                self.by_request.insert(request_id, self.answering.spawn(answer));
            }
            Incoming::ControlCancelRequest { request_id } => {
                self.by_request.remove(&request_id).iter().for_each(AbortHandle::abort)
            }
            Incoming::Assistant { message } => self.transcript.add(&message)?,
            Incoming::User { message } => {
                self.transcript.add(&message)?;
                if self.meter.is_due() {
                    self.send(wire::request(Asked::Usage));
                }
            }
            Incoming::RateLimitEvent { rate_limit_info } => self.limit_resets = rate_limit_info.blocks_until(),
            Incoming::Result(result) => return Ok(self.end_of(result)),
            Incoming::System(_) | Incoming::Other => {}
        }
        Ok(None)
    }

    fn open(&mut self) -> io::Result<()> {
        self.send(wire::request(Asked::Baseline));
        self.say(&self.turn.prompt(self.turn.conversation.is_some()))?;
        self.early.take().into_iter().flatten().try_for_each(|text| self.pass_on(&text))
    }

    fn end_of(&mut self, result: TurnResult) -> Option<TurnEnd> {
        self.unanswered.retain(|uuid| !result.user_message_uuids.contains(uuid));
        let is_last = result.is_error || self.unanswered.is_empty();
        self.meter.settle(wire::total(&result.model_usage_since_last_result), is_last, &self.line.reports);
        if !result.is_error {
            return is_last.then_some(TurnEnd::Completed);
        }
        let soon = || (std::time::UNIX_EPOCH.elapsed().unwrap_or_default() + UNKNOWN_RESET).as_millis() as Millis;
        let is_limited = result.api_error.as_deref() == Some("usage_limit_reached");
        Some(match self.limit_resets.filter(|_| result.api_error_status == Some(429)).or(is_limited.then(soon)) {
            Some(until) => TurnEnd::Limited { until },
            None => failed(result.result.unwrap_or_else(|| result.errors.join("; "))),
        })
    }
}
