//! A conversation as plain text. The agent keeps the whole of it; this is for a person to follow.

use std::{
    fs::File,
    io::{self, Write},
};

use grid_core::{lead::Activity, network::definition::Secrets, permission::Call, text::cut};

use crate::{Report, Reports, Turn, logs::append_to};

const TOOL_TEXT_BYTES: usize = 600;

/// It counts the tool calls too, and reports them when it is dropped.
pub struct Transcript {
    file: File,
    secrets: Secrets,
    activity: Activity,
    reports: Reports,
}

impl Transcript {
    pub fn open(turn: &Turn, reports: &Reports) -> io::Result<Self> {
        Ok(Self {
            file: append_to(&turn.transcript)?,
            secrets: turn.secrets.clone(),
            activity: Activity::default(),
            reports: reports.clone(),
        })
    }

    fn write(&mut self, mark: &str, text: &str) -> io::Result<()> {
        // A space keeps the agent's own words from reading as the owner's, or as a call.
        let poses = |line: &str| mark.is_empty() && ["> ", "$ ", "  | "].iter().any(|other| line.starts_with(other));
        let lines: String =
            text.trim().lines().map(|line| format!("{}{line}\n", if poses(line) { " " } else { mark })).collect();
        self.file.write_all(self.secrets.hide(&lines).as_bytes())
    }

    pub fn told(&mut self, text: &str) -> io::Result<()> {
        self.write("> ", text)
    }

    pub fn said(&mut self, text: &str) -> io::Result<()> {
        self.write("", text)
    }

    pub fn called(&mut self, tool: &str, call: &Call) -> io::Result<()> {
        self.activity.count(call);
        self.write("$ ", &format!("{tool} {}", cut(&self.secrets.hide(call.text()), TOOL_TEXT_BYTES)))
    }

    pub fn started_subagent(&mut self, kind: &str) {
        *self.activity.subagents.entry(cut(kind, 64).to_string()).or_default() += 1;
    }

    pub fn returned(&mut self, text: &str) -> io::Result<()> {
        self.write("  | ", &cut(&self.secrets.hide(text), TOOL_TEXT_BYTES))
    }
}

impl Drop for Transcript {
    fn drop(&mut self) {
        if self.activity.calls > 0 {
            self.reports.send(Report::Acted(std::mem::take(&mut self.activity)));
        }
    }
}
