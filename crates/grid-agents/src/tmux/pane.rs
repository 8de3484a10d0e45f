//! One turn in a window: from a message, Grid's or the user's, until Claude Code stops.

use std::{collections::BTreeMap, io, path::PathBuf, time::Duration};

use grid_core::{
    Millis, Runtime, TurnEnd,
    question::APPROVE,
    spend::{Money, Usage},
    text::cut,
};
use rustix::process::Pid;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    sync::oneshot,
    time::{Instant, sleep, sleep_until, timeout},
};
use tokio_util::task::AbortOnDropHandle;

use super::{
    Window,
    events::{Event, Input, Status},
    server::gone,
    tokens::Counter,
};
use crate::{
    HookCall, Line, Report, Reports, Turn,
    claude::{NAME, requests, tools::ToolUse},
    hooks::{is_work, permission_decision, without_turn},
    meter::Meter,
    reports::{Question, Suggestion},
    runtime::{failed, limited},
    tail,
    transcript::Transcript,
};

const HOOK_TEXT_CAP_BYTES: usize = 9000;
/// After this, a window that has not started is taken to show a dialog, such as one about trust or signing in.
const TIME_TO_START: Duration = Duration::from_secs(10);
const TIME_TO_TAKE_MESSAGE: Duration = Duration::from_secs(30);
/// The status line, which has the cost, follows a turn's end by about a third of this.
const TIME_FOR_STATUS: Duration = Duration::from_secs(1);
const MARK: &str = "[Grid]";
const PLAN_TOOL: &str = "ExitPlanMode";
const SHOWN_BYTES: usize = 3000;
const ESCAPE: &str = "\x1b";
/// Sets a half-typed message aside until the next has been sent.
const STASH: &str = "\x13";

/// A dialog in the window that is also in the Queue. Either may answer it.
struct Dialog {
    /// None for one that no hook can answer.
    tool: Option<ToolUse>,
    asking: AbortOnDropHandle<()>,
}

pub struct Pane<'a> {
    window: &'a Window,
    turn: &'a Turn,
    line: &'a mut Line,
    transcript: Transcript,
    meter: Meter,
    counter: Counter,
    /// Claude Code's own name for the conversation, and its own transcript of it.
    conversation: Option<(String, PathBuf)>,
    /// What to type once the window is ready.
    unsent: Option<String>,
    /// By when the window must start, or take what was typed.
    deadline: Option<Instant>,
    /// Messages wait for the end of a tool call, because typing could answer a dialog.
    mail: Vec<String>,
    dialogs: Vec<Dialog>,
    limit_resets: Option<Millis>,
    pub has_begun: bool,
}

impl<'a> Pane<'a> {
    pub fn new(window: &'a Window, turn: &'a Turn, line: &'a mut Line) -> io::Result<Self> {
        Ok(Self {
            transcript: Transcript::open(turn, &line.reports)?,
            meter: Meter::new(turn, &line.reports, Runtime::Claude),
            window,
            turn,
            line,
            counter: Counter::default(),
            conversation: None,
            unsent: None,
            deadline: None,
            mail: Vec::new(),
            dialogs: Vec::new(),
            limit_resets: None,
            has_begun: false,
        })
    }

    pub async fn start(&mut self, pid: Pid) -> io::Result<TurnEnd> {
        let is_new = self.turn.conversation.is_none();
        if is_new {
            self.transcript.told(&self.turn.opening)?;
        }
        self.unsent = Some(if is_new && self.turn.mail.is_empty() { "Begin.".into() } else { self.turn.prompt(true) });
        self.deadline = Some(Instant::now() + TIME_TO_START);
        self.follow(pid).await
    }

    /// Takes up a window that is open already. A hook that waits shows that the user has begun the turn.
    pub async fn adopt(&mut self, pid: Pid) -> io::Result<TurnEnd> {
        if self.turn.conversation.is_none() {
            return self.start(pid).await;
        }
        self.has_begun = true;
        if self.line.hooks.is_empty() || !self.turn.mail.is_empty() {
            self.say(&self.turn.prompt(true)).await?;
        }
        self.follow(pid).await
    }

    async fn say(&mut self, text: &str) -> io::Result<()> {
        // No character of the text may act as a key, and a backslash before Enter would not send it.
        let text: String = text.chars().filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect();
        self.window.press(STASH).await?;
        sleep(Duration::from_millis(50)).await;
        self.deadline = Some(Instant::now() + TIME_TO_TAKE_MESSAGE);
        self.window.press(&format!("{ESCAPE}[200~{MARK} {text} {ESCAPE}[201~\r")).await
    }

    async fn follow(&mut self, pid: Pid) -> io::Result<TurnEnd> {
        let end = loop {
            tokio::select! {
                Some(call) = self.line.hooks.recv() => {
                    if let Some(end) = self.hear(call).await? {
                        self.settle(|_| true, BTreeMap::new()).await;
                        break end;
                    }
                }
                message = self.line.messages.recv() => match message {
                    Some(text) => self.mail.push(text),
                    None => {
                        let _ = self.window.press(ESCAPE).await;
                        break TurnEnd::Interrupted;
                    }
                },
                () = sleep_until(self.deadline.unwrap_or_else(Instant::now)), if self.deadline.is_some() => {
                    self.deadline = None;
                    if self.unsent.is_none() {
                        break failed(format!("{NAME} did not take its message. Its window showed:\n{}", self.window.screen().await));
                    }
                    self.ask_to_attend().await;
                }
                () = gone(pid) => {
                    self.count_tokens(true);
                    return Ok(failed(format!("{NAME}'s window closed\n{}", tail(&self.turn.errors(), 5)).trim_end()));
                }
            }
        };
        let _ = timeout(TIME_FOR_STATUS, self.read_last_status(end == TurnEnd::Interrupted)).await;
        self.count_tokens(true);
        Ok(if matches!(end, TurnEnd::Limited { .. }) { limited(self.limit_resets) } else { end })
    }

    /// Work that begins meanwhile is put off, and its hook asks again for a turn of its own.
    async fn read_last_status(&mut self, was_interrupted: bool) {
        while let Some(HookCall { input, reply }) = self.line.hooks.recv().await {
            if was_interrupted && is_work(&input) {
                let _ = reply.send(without_turn(&input, "the turn was stopped"));
            } else if let Ok(Input { status: Some(status), event: None, session_id, .. }) = Input::deserialize(&input) {
                self.read_status(&session_id, &status, true);
            }
        }
    }

    fn read_status(&mut self, conversation: &str, status: &Status, is_last: bool) {
        let (total, windows) =
            (Usage { cost: Money::from_dollars(status.cost.total_cost_usd), ..Usage::default() }, status.windows());
        self.meter.read(conversation, Some(&status.model.id), total, is_last);
        self.limit_resets =
            windows.iter().filter(|window| window.used_percent >= 100.0).filter_map(|window| window.resets_at).max();
        self.meter.allow(windows);
    }

    fn count_tokens(&mut self, is_last: bool) {
        let Some((id, path)) = &self.conversation else { return };
        for (model, total) in self.counter.totals(path) {
            self.meter.read(&format!("{id} {model}"), Some(&model), total, is_last);
        }
    }

    async fn hear(&mut self, HookCall { input, reply }: HookCall) -> io::Result<Option<TurnEnd>> {
        let Some(Input { session_id, transcript_path, event, status }) =
            Input::deserialize(&input).ok().filter(|_| !reply.is_closed())
        else {
            let _ = reply.send(without_turn(&input, "it cannot read this call"));
            return Ok(None);
        };
        let is_new = self.conversation.as_ref().is_none_or(|(id, _)| *id != session_id);
        if is_new {
            (self.conversation, self.counter) = (Some((session_id.clone(), transcript_path)), Counter::default());
        }
        let Some(event) = event else {
            status.inspect(|status| self.read_status(&session_id, status, false));
            self.count_tokens(false);
            // The first status line shows that the prompt is ready.
            if let Some(text) = self.unsent.take() {
                self.has_begun = true;
                self.settle(|_| true, BTreeMap::new()).await;
                self.say(&text).await?;
            }
            return Ok(None);
        };
        let (cwd, reports) = (&self.turn.worktrees[0], self.line.reports.clone());
        let mut output = json!({});
        let mut end = None;
        match event {
            Event::SessionStart {} => {}
            Event::SessionEnd { reason } => end = (reason == "prompt_input_exit").then_some(TurnEnd::Interrupted),
            Event::UserPromptSubmit { prompt } => {
                self.deadline.take_if(|_| prompt.contains(MARK));
                reports.send(Report::Conversation(session_id));
                self.transcript.told(&prompt)?;
            }
            Event::PreToolUse(tool) => {
                self.settle(|dialog| dialog.tool.is_none(), BTreeMap::new()).await;
                requests::record(&tool, self.turn, &mut self.transcript)?;
                output = requests::before(&tool, cwd, &reports).await;
            }
            Event::PermissionRequest(tool) => {
                let asking = AbortOnDropHandle::new(tokio::spawn(decide(tool.clone(), cwd.clone(), reports, reply)));
                self.dialogs.push(Dialog { tool: Some(tool), asking });
                return Ok(None);
            }
            Event::PostToolUse { tool, tool_response } => {
                requests::after(&tool, cwd, &reports);
                let printed = tool_response["stdout"].as_str().unwrap_or_default();
                output = self.tool_ended(&tool, printed, "PostToolUse").await?;
            }
            Event::PostToolUseFailure { tool, error } => {
                output = self.tool_ended(&tool, &error, "PostToolUseFailure").await?
            }
            Event::Notification { notification_type }
                if notification_type == "agent_needs_input" && self.dialogs.is_empty() =>
            {
                self.ask_to_attend().await
            }
            Event::Notification { .. } => {}
            // Its transcript leaves out what compacting used.
            Event::PostCompact {} => {
                self.meter.add(None, Usage::reported(None, Some(Money(0))), false);
                reports.send(Report::Compacted);
            }
            // What Grid typed is still to run.
            Event::Stop { .. } | Event::Interrupt {} if self.deadline.is_some() => {}
            Event::Stop { last_assistant_message } => {
                self.transcript.said(&last_assistant_message.unwrap_or_default())?;
                end = Some(TurnEnd::Completed);
            }
            Event::StopFailure { error, .. } if error == "rate_limit" => end = Some(limited(None)),
            Event::StopFailure { error, last_assistant_message } => {
                end = Some(failed(last_assistant_message.unwrap_or(error)))
            }
            Event::Interrupt {} => end = Some(TurnEnd::Interrupted),
        }
        let _ = reply.send(output);
        Ok(end)
    }

    async fn tool_ended(&mut self, ended: &ToolUse, printed: &str, event: &str) -> io::Result<Value> {
        // A question's or a plan's input has changed by now.
        let is_asked = [requests::ASKING_TOOL, PLAN_TOOL].contains(&ended.tool_name.as_str());
        let is_its_own =
            |tool: &ToolUse| tool.tool_name == ended.tool_name && (is_asked || tool.tool_input == ended.tool_input);
        let answers = BTreeMap::deserialize(&ended.tool_input["answers"]).unwrap_or_default();
        self.settle(|dialog| dialog.tool.as_ref().is_none_or(is_its_own), answers).await;
        self.transcript.returned(printed)?;
        // Claude Code shows only the start of a longer text, so the rest waits for the next call or turn.
        let sizes = self.mail.iter().scan(0, |size, text| {
            *size += text.len() + 2;
            Some(*size)
        });
        let fitting = sizes.take_while(|size| *size <= HOOK_TEXT_CAP_BYTES).count();
        let mail = Vec::from_iter(self.mail.drain(..fitting));
        if mail.is_empty() {
            return Ok(json!({}));
        }
        mail.iter().for_each(|_| self.line.reports.send(Report::Read));
        self.transcript.told(&mail.join("\n"))?;
        Ok(
            json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": format!("{MARK} {}", mail.join("\n\n")) } }),
        )
    }

    /// Takes out of the Queue the dialogs that the user has dealt with in the window.
    async fn settle(&mut self, is_over: impl Fn(&Dialog) -> bool, answers: BTreeMap<String, String>) {
        let over: Vec<_> = self.dialogs.extract_if(.., |dialog| is_over(dialog)).collect();
        for Dialog { asking, .. } in over {
            asking.abort();
            if asking.await.is_err() {
                self.line.reports.send(Report::Settled(answers.clone()));
            }
        }
    }

    async fn ask_to_attend(&mut self) {
        let screen = self.window.screen().await;
        let question = format!(
            "{NAME} waits on you in its window. Answer it there, with `grid card window`.\n{}",
            cut(&screen, SHOWN_BYTES)
        );
        let reports = self.line.reports.clone();
        let asking =
            tokio::spawn(async move { drop(reports.inquire(&[Question { question, ..Question::default() }]).await) });
        self.dialogs.push(Dialog { tool: None, asking: AbortOnDropHandle::new(asking) });
    }
}

async fn decide(tool: ToolUse, cwd: PathBuf, reports: Reports, reply: oneshot::Sender<Value>) {
    let decision = match tool.tool_name.as_str() {
        PLAN_TOOL => decide_plan(tool.tool_input["plan"].as_str().unwrap_or_default(), &reports).await,
        _ => requests::decide(tool, &cwd, &reports).await,
    };
    let _ = reply.send(permission_decision(decision));
}

async fn decide_plan(plan: &str, reports: &Reports) -> Value {
    let options = Some(vec![Suggestion { label: APPROVE.into(), description: None }]);
    let question = Question {
        question: format!("Go ahead with this plan?\n{}", cut(plan, SHOWN_BYTES)),
        options,
        ..Question::default()
    };
    match reports.inquire(&[question]).await.map(|answers| answers.concat()) {
        Ok(answer) if answer == APPROVE => {
            let leave_plan_mode = json!({ "type": "setMode", "mode": "default", "destination": "session" });
            json!({ "behavior": "allow", "updatedInput": {}, "updatedPermissions": [leave_plan_mode] })
        }
        Ok(reason) | Err(reason) => requests::denial(reason),
    }
}
