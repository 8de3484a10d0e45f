//! `grid agent send`, `tasks`, `task`, `reply` and `cancel`

use std::{
    path::Path,
    time::{Duration, Instant},
};

use grid_api::{ListTasks, SendTask, ShowTask, TaskReply};
use grid_core::{
    Code, Refusal,
    network::{Message, Task, TaskStatus},
};

use crate::{
    context::{Context, read_named},
    output::{BOLD, DIM, Done, PLAIN, Text, timestamp},
};

#[derive(clap::Args)]
pub struct Send {
    /// The agent's name
    agent: String,
    /// With -, it is read from standard input
    #[arg(required = true)]
    text: Vec<String>,
    /// Wait for the answer, and print only that
    #[arg(long)]
    wait: bool,
    /// Give up waiting after this long
    #[arg(long, value_name = "SECONDS", default_value_t = 600, requires = "wait")]
    timeout: u64,
    /// Sending again with the same key sends nothing
    #[arg(long)]
    key: Option<String>,
}

#[derive(clap::Args)]
pub struct List {
    /// open, answered, failed or cancelled
    #[arg(long)]
    status: Option<TaskStatus>,
    /// List at most this many
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: u32,
}

fn heading(Task { id, from, to, status, .. }: &Task) -> String {
    format!("task {id} · {from} → {to} · {status}")
}

pub fn answer(cx: &Context, reply: &TaskReply) -> Done {
    cx.answer(reply, |text| {
        _ = text.line(heading(&reply.task)).labelled("next", format!("grid agent task {}", reply.task.id))
    })
}

pub fn send(cx: &Context, Send { agent, text, wait, timeout, key }: Send) -> Done {
    let text = if text == ["-"] { read_named(Path::new("-"))? } else { text.join(" ") };
    let sent = cx.call(&SendTask { agent, text, cause: None, key })?;
    if !wait {
        return answer(cx, &sent);
    }
    let (id, start) = (sent.task.id, Instant::now());
    while let left @ 1.. = timeout.saturating_sub(start.elapsed().as_secs()) {
        match cx.call(&ShowTask { task: id, before: None, wait: Some(left.min(30) as u32) }) {
            // The task outlasts a restart of the daemon, and so does the wait.
            Err(refusal) if refusal.code == Code::Failure => std::thread::sleep(Duration::from_millis(250)),
            Ok(page) if page.task.status == TaskStatus::Open => {}
            page => {
                let page = page?;
                let last = page.messages.last().map_or("", |message| &message.text);
                if page.task.status != TaskStatus::Answered {
                    let refusal = Refusal::failure(
                        format!("task {id} is {}: {last}", page.task.status),
                        format!("grid agent task {id}"),
                    );
                    return Err(cx.output.with_data(&page, refusal));
                }
                return cx.answer(&page, |text| _ = text.line(last));
            }
        }
    }
    let waiting =
        Refusal::failure(format!("task {id} is still open after {timeout} s"), format!("grid agent task {id}"));
    Err(Refusal { code: Code::Timeout, ..waiting })
}

pub fn list(cx: &Context, List { status, limit }: List) -> Done {
    let list = cx.call(&ListTasks { status, before: None, limit: Some(limit) })?;
    cx.answer(&list, |text| {
        let row = |task: &Task| {
            [
                (BOLD, task.id.to_string()),
                (PLAIN, task.status.to_string()),
                (PLAIN, format!("{} → {}", task.from, task.to)),
                (PLAIN, task.subject.clone()),
            ]
        };
        text.table(&Vec::from_iter(list.tasks.iter().map(row)));
        if list.tasks.is_empty() {
            text.line("no tasks");
        }
    })
}

pub fn show(cx: &Context, task: i64) -> Done {
    let page = cx.call(&ShowTask { task, before: None, wait: None })?;
    cx.answer(&page, |text| add_messages(text.line(heading(&page.task)), &page.messages))
}

/// They are indented, so that none can pose as another's.
pub fn add_messages(text: &mut Text, messages: &[Message]) {
    for message in messages {
        text.add(BOLD, &message.from).add(DIM, &format!("  {}", timestamp(message.at))).line("");
        message.text.lines().for_each(|line| _ = text.line(format!("  {line}")));
    }
}
