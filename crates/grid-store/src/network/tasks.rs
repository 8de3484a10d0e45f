//! Tasks: sending one, following it up, and answering it once.

use grid_core::{
    Millis, Refusal,
    network::{About, Message, OWNER, Party, Task, TaskStatus},
    text::{cut, one_line},
};
use rusqlite::{Params, params};

use super::{Answer, Member, Post, messages::Cause};
use crate::{Reader, Txn, reader::text};

const SUBJECT_BYTES: usize = 120;

pub struct TaskFilter {
    pub status: Option<TaskStatus>,
    pub before: Option<i64>,
    pub limit: u32,
}

/// How a turn on a delivery ended.
pub struct Ending {
    pub text: String,
    pub has_failed: bool,
}

struct Stored {
    task: Task,
    opener: Option<i64>,
    assignee: i64,
    origin: Option<i64>,
}

impl Reader {
    fn tasks_where(&self, clause: &str, params: impl Params) -> Answer<Vec<Stored>> {
        let columns = "id, opener_name, assignee_name, status, subject, opened_at, opener, assignee, origin";
        self.rows(&format!("SELECT {columns} FROM tasks JOIN threads USING (id) WHERE {clause}"), params, |row| {
            let (from, to, status) = (row.get(1)?, row.get(2)?, text(row, 3)?.parse()?);
            let task = Task { id: row.get(0)?, from, to, status, subject: row.get(4)?, opened_at: row.get(5)? };
            Ok(Stored { task, opener: row.get(6)?, assignee: row.get(7)?, origin: row.get(8)? })
        })
    }

    /// Another's task is as one that does not exist.
    fn own_task(&self, party: &Party, id: i64) -> Answer<Stored> {
        let found =
            self.tasks_where("id = ?1 AND (?2 IS NULL OR ?2 IN (opener, assignee))", params![id, party.id])?.pop();
        found.ok_or_else(|| Refusal::not_found(format!("you have no task {id}"), "grid agent tasks"))
    }

    pub fn task(&self, party: &Party, id: i64, before: Option<i64>) -> Answer<(Task, Vec<Message>)> {
        Ok((self.own_task(party, id)?.task, self.messages(id, before)?))
    }

    /// The newest first.
    pub fn tasks(&self, party: &Party, TaskFilter { status, before, limit }: &TaskFilter) -> Answer<Vec<Task>> {
        let whose = if party.id.is_some() { "(opener = ?1 OR assignee = ?1)" } else { "?1 IS NULL" };
        let which = if status.is_some() { "status = ?2" } else { "?2 IS NULL" };
        let params = params![party.id, status.map(TaskStatus::as_str), before.unwrap_or(i64::MAX), limit];
        let found = self.tasks_where(&format!("{whose} AND {which} AND id < ?3 ORDER BY id DESC LIMIT ?4"), params)?;
        Ok(found.into_iter().map(|stored| stored.task).collect())
    }
}

impl Txn<'_> {
    /// A turn that is run again after a crash sends nothing twice, and nor does a sender that repeats its `key`.
    pub fn send_task(&mut self, to: &Member, post: &Post, key: Option<&str>) -> Answer<Task> {
        let cause = self.read.cause_of(post)?;
        let key = post.cause.map(|cause| format!("{cause} {}", post.text)).or(key.map(|key| format!(": {key}")));
        let key = key.map(|key| format!("{:?} {} {key}", post.from.id, to.id));
        if let Some(earlier) = self.read.tasks_where("key = ?", [&key])?.pop() {
            return Ok(earlier.task);
        }
        let (id, subject) = (self.open_thread(post.now)?, cut(&one_line(&post.text), SUBJECT_BYTES));
        self.read.execute(
            "INSERT INTO tasks VALUES (?, ?, ?, ?, ?, 'open', ?, ?, ?)",
            params![
                id,
                post.from.id,
                post.from.name,
                to.id,
                to.profile.name,
                subject,
                cause.map(|cause| cause.thread),
                key
            ],
        )?;
        let message = self.add_message(id, post, cause, false)?;
        self.deliver(to.id, id, message, &About::Task)?;
        Ok(self.read.own_task(&post.from, id)?.task)
    }

    /// From its assignee this answers it. From anyone else it opens it again.
    pub fn reply(&mut self, id: i64, post: &Post) -> Answer<Task> {
        let (stored, cause) = (self.read.own_task(&post.from, id)?, self.read.cause_of(post)?);
        if post.from.id != Some(stored.assignee) {
            let message = self.add_message(id, post, cause, false)?;
            self.deliver(stored.assignee, id, message, &About::Task)?;
            let origin = cause.map(|cause| cause.thread).or(stored.origin);
            self.read.execute("UPDATE tasks SET status = 'open', origin = ? WHERE id = ?", params![origin, id])?;
        } else if stored.task.status == TaskStatus::Open {
            self.answer(&stored, post, cause, TaskStatus::Answered)?;
            // Its turn is still running, and a follow-up may be waiting behind it.
            let sql = "UPDATE deliveries SET is_answered = 1 WHERE id = ? AND thread = ?";
            if self.read.execute(sql, params![post.cause, id])? > 0 {
                self.reopen_if_followed_up(id, stored.assignee)?;
            }
        } else {
            return Err(Refusal::contract(
                format!("task {id} is already {}", stored.task.status),
                "send a new task if there is more",
            ));
        }
        Ok(self.read.own_task(&post.from, id)?.task)
    }

    fn reopen_if_followed_up(&self, id: i64, assignee: i64) -> Answer<()> {
        let sql = "UPDATE tasks SET status = 'open' WHERE id = ?1 AND EXISTS
                   (SELECT 1 FROM deliveries WHERE thread = ?1 AND agent = ?2 AND NOT is_answered AND about ->> 'kind' = 'task')";
        self.read.execute(sql, [id, assignee]).map(drop)
    }

    fn answer(&mut self, stored: &Stored, post: &Post, cause: Option<Cause>, status: TaskStatus) -> Answer<()> {
        let id = stored.task.id;
        let message = self.add_message(id, post, cause, true)?;
        self.read.execute("UPDATE tasks SET status = ? WHERE id = ?", params![status.as_str(), id])?;
        // What an agent sets itself at its start has no session waiting on it.
        match stored.opener.filter(|opener| Some(*opener) != post.from.id || stored.origin.is_some()) {
            Some(opener) => {
                self.deliver(opener, stored.origin.unwrap_or(id), message, &About::Answer { task: id, status })
            }
            None => Ok(()),
        }
    }

    /// Ends a delivery, and in the same commit answers its task, unless the session still waits on tasks of its own.
    /// Returns the task if this answered it. Settling again changes nothing.
    pub fn settle(&mut self, party: Party, delivery: i64, ending: Ending, now: Millis) -> Answer<Option<Task>> {
        let Some(cause) = self.read.cause(&party, delivery)? else { return Ok(None) };
        if self.read.value("DELETE FROM deliveries WHERE id = ? RETURNING is_answered", [delivery])? == Some(true) {
            return Ok(None);
        }
        let is_true =
            |sql: &str| Ok::<_, Refusal>(self.read.value::<i64>(sql, params![cause.thread, party.id])?.is_some());
        let waits = is_true("SELECT 1 FROM tasks WHERE origin = ?1 AND opener = ?2 AND status = 'open'")?
            || is_true("SELECT 1 FROM deliveries WHERE thread = ?1 AND agent = ?2 AND about ->> 'kind' = 'answer'")?;
        let open = self
            .read
            .tasks_where("id = ? AND assignee = ? AND status = 'open'", params![cause.thread, party.id])?
            .pop();
        let Some(stored) = open.filter(|_| !waits || ending.has_failed) else { return Ok(None) };
        let status = if ending.has_failed { TaskStatus::Failed } else { TaskStatus::Answered };
        let post = Post { from: party, text: ending.text, cause: None, now };
        self.answer(&stored, &post, Some(cause), status)?;
        if !waits {
            self.reopen_if_followed_up(cause.thread, stored.assignee)?;
        }
        Ok(Some(self.read.own_task(&post.from, cause.thread)?.task))
    }

    /// What it sent in turn is cancelled too.
    pub fn cancel(&mut self, party: &Party, id: i64, now: Millis) -> Answer<Task> {
        let stored = self.read.own_task(party, id)?;
        if stored.task.status != TaskStatus::Open {
            return Ok(stored.task);
        }
        if party.id.is_none() || party.id != stored.opener {
            let post = Post { from: party.clone(), text: format!("Cancelled by {}.", party.name), cause: None, now };
            self.answer(&stored, &post, self.last_cause(id)?, TaskStatus::Cancelled)?;
        }
        let mut cancelled = vec![stored];
        while let Some(Stored { task, assignee, .. }) = cancelled.pop() {
            self.read.execute("UPDATE tasks SET status = 'cancelled' WHERE id = ?", [task.id])?;
            self.read.execute("DELETE FROM deliveries WHERE thread = ? AND agent = ?", [task.id, assignee])?;
            cancelled
                .extend(self.read.tasks_where("origin = ? AND opener = ? AND status = 'open'", [task.id, assignee])?);
        }
        Ok(self.read.own_task(party, id)?.task)
    }

    /// So that what Grid says of a task stays in its chain.
    fn last_cause(&self, thread: i64) -> Answer<Option<Cause>> {
        let sql = "SELECT chain, hops FROM messages WHERE thread = ? ORDER BY id DESC LIMIT 1";
        Ok(self.read.rows(sql, [thread], |row| Ok(Cause { thread, chain: row.get(0)?, hops: row.get(1)? }))?.pop())
    }

    pub(super) fn abandon_tasks(&mut self, member: &Member, now: Millis) -> Answer<()> {
        let from = Party { id: None, name: OWNER.into() };
        let post = Post { from, text: format!("{} has left the network.", member.profile.name), cause: None, now };
        for stored in self.read.tasks_where("assignee = ? AND status = 'open'", [member.id])? {
            self.answer(&stored, &post, self.last_cause(stored.task.id)?, TaskStatus::Failed)?;
        }
        Ok(())
    }
}
