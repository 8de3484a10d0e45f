//! Requests about standing agents' tasks, rooms and schedules.

use std::{sync::Arc, time::Duration};

use grid_api::*;
use grid_core::{
    Actor, Refusal,
    network::{Go, Party, Recurrence, TaskStatus},
    spend::Usage,
};
use grid_store::{Ending, Post, TaskFilter, Txn};
use grid_system::now;

use super::{Handle, directory::DEFAULT_LIMIT};
use crate::{daemon::Daemon, schedules::next_time};

const LONGEST_WAIT: u32 = 60;

/// Handlers that are one job of the writer's, or one read, for the calling party.
macro_rules! for_party {
    ($($how:ident $request:ident |$store:ident, $party:ident, $own:pat_param| $body:expr;)+) => {
        $(impl Handle for $request {
            async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Self::Reply, Refusal> {
                let ($party, $own) = (daemon.party(actor)?, self);
                for_party!(@$how daemon, move |$store| Ok($body))
            }
        })+
    };
    (@read $daemon:ident, $job:expr) => { $daemon.store.read($job) };
    (@write $daemon:ident, $job:expr) => { $daemon.write($job).await };
}

fn post(from: Party, text: String, cause: Option<i64>) -> Post {
    Post { from, text, cause, now: now() }
}

for_party! {
    write SendTask |txn, party, Self { agent, text, cause, key }| {
        TaskReply { task: txn.send_task(&txn.read.member(&agent)?, &post(party, text, cause), key.as_deref())? }
    };
    write ReplyToTask |txn, party, Self { task, text, cause }| TaskReply { task: txn.reply(task, &post(party, text, cause))? };
    write CancelTask |txn, party, Self { task }| TaskReply { task: txn.cancel(&party, task, now())? };
    write Settle |txn, party, Self { delivery, text, failed }| {
        Settlement { task: txn.settle(party, delivery, Ending { text, has_failed: failed }, now())? }
    };
    read ListTasks |reader, party, Self { status, before, limit }| {
        TaskList { tasks: reader.tasks(&party, &TaskFilter { status, before, limit: limit.unwrap_or(DEFAULT_LIMIT) })? }
    };
    write OpenRoom |txn, party, Self { room, members, public }| RoomList { rooms: vec![txn.open_room(&party, &room, public, &members, now())?] };
    write JoinRoom |txn, party, Self { room }| RoomList { rooms: vec![txn.add_to_room(&party, &room, &party.name)?] };
    write AddToRoom |txn, party, Self { room, agent }| RoomList { rooms: vec![txn.add_to_room(&party, &room, &agent)?] };
    write LeaveRoom |txn, party, Self { room }| txn.leave_room(&party, &room).map(|()| Done {})?;
    write PostToRoom |txn, party, Self { room, text, cause }| RoomList { rooms: vec![txn.post(&room, &post(party, text, cause))?] };
    read ListRooms |reader, party, _| RoomList { rooms: reader.rooms(&party, None)? };
    read ShowRoom |reader, party, Self { room, before }| reader.room(&party, &room, before).map(|(room, messages)| RoomPage { room, messages })?;
    read ListSchedules |reader, party, _| ScheduleList { schedules: reader.schedules(&party)? };
}

impl Handle for ShowTask {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<TaskPage, Refusal> {
        let (party, mut commits) = (daemon.party(actor)?, daemon.changes.any.subscribe());
        let deadline =
            tokio::time::Instant::now() + Duration::from_secs(self.wait.unwrap_or(0).min(LONGEST_WAIT).into());
        loop {
            let (task, messages) = daemon.store.read(|reader| reader.task(&party, self.task, self.before))?;
            if task.status != TaskStatus::Open
                || self.wait.is_none()
                || tokio::time::timeout_at(deadline, commits.changed()).await.is_err()
            {
                return Ok(TaskPage { task, messages });
            }
        }
    }
}

impl Handle for ReadInbox {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Inbox, Refusal> {
        let agent = daemon.member(actor)?.id;
        daemon.network.has_polled(agent);
        Ok(Inbox { deliveries: daemon.store.read(|reader| reader.deliveries(agent, self.after))? })
    }
}

impl Handle for Spend {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Verdict, Refusal> {
        let (party, Self { delivery, usage, source }) = (daemon.party(actor)?, self);
        if usage != Usage::default() {
            let spender = daemon.member(actor)?.party();
            daemon.write(move |txn| txn.spend(&spender, delivery, usage, &source, now())).await?;
        }
        let settings = daemon.store.projects.settings(None);
        let go =
            delivery.map(|delivery| daemon.store.read(|reader| reader.verdict(&party, delivery, &settings, now())));
        Ok(Verdict { go: go.transpose()?.unwrap_or(Go::Yes) })
    }
}

impl Daemon {
    async fn change_schedules(
        &self,
        actor: &Actor,
        change: impl FnOnce(&Txn, &Party) -> Result<(), Refusal> + Send + 'static,
    ) -> Result<ScheduleList, Refusal> {
        let party = self.party(actor)?;
        let schedules = self.write(move |txn| change(txn, &party).and_then(|()| txn.read.schedules(&party))).await?;
        self.network.schedules_changed.notify_one();
        Ok(ScheduleList { schedules })
    }
}

impl Handle for AddSchedule {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ScheduleList, Refusal> {
        let Self { agent, cron, timezone, task } = self;
        let add = move |txn: &Txn, party: &Party| {
            let agent = txn.read.member(agent.as_ref().unwrap_or(&party.name))?.id;
            if party.id.is_some_and(|own| own != agent) {
                return Err(Refusal::contract("an agent can schedule only itself", "leave out `agent`"));
            }
            txn.add_schedule(agent, &Recurrence { cron, timezone, task }, false, next_time, now())
        };
        daemon.change_schedules(actor, add).await
    }
}

impl Handle for PauseSchedule {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ScheduleList, Refusal> {
        daemon
            .change_schedules(actor, move |txn, party| {
                txn.pause_schedule(party, self.schedule, self.paused, next_time, now())
            })
            .await
    }
}

impl Handle for RemoveSchedule {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<ScheduleList, Refusal> {
        daemon.change_schedules(actor, move |txn, party| txn.remove_schedule(party, self.schedule)).await
    }
}
