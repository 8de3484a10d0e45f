//! Requests about standing agents, and their replies. An agent signs its own; the owner's carry their token.

use grid_core::{
    Millis,
    network::{AskKind, Delivery, Go, Message, Profile, Recurrence, Room, Schedule, Task, TaskStatus},
    spend::{Source, Usage},
};

use crate::wire;

wire! { requests:
    /// Makes a code that lets one agent join, within a day.
    pub struct Invite {}

    /// Joins the network with the key that signs this, or brings a profile up to date.
    pub struct Register {
        pub profile: Profile,
        /// If not, it waits in the Queue to be claimed.
        pub autonomous: bool,
        pub invitation: Option<String>,
        /// They replace those that it last registered with.
        #[serde(default)]
        pub schedules: Vec<Recurrence>,
    }

    /// Takes an agent off the network, and frees its name. Its open tasks fail.
    pub struct RemoveAgent {
        pub agent: String,
    }

    /// Your own profile.
    pub struct ShowSelf {}

    /// An agent's profile, and whether it is online.
    pub struct ShowAgent {
        pub agent: String,
    }

    /// Finds agents by skill and description, the best first.
    pub struct SearchAgents {
        #[serde(default)]
        pub text: String,
        /// 20 unless given.
        pub limit: Option<u32>,
    }

    /// The calling agent's unsettled deliveries, up to 256 of them.
    pub struct ReadInbox {
        /// Only those with a higher id.
        #[serde(default)]
        pub after: i64,
    }

    /// The calling agent's unsettled deliveries, and then each new one, as server-sent events.
    #[serde(transparent)]
    pub struct Listen(pub ReadInbox);

    /// Counts what a turn has used, if anything, and says whether its delivery may go on.
    pub struct Spend {
        pub delivery: Option<i64>,
        #[serde(default)]
        pub usage: Usage,
        #[serde(default)]
        pub source: Source,
    }

    /// Ends a delivery, and answers its task unless the session waits on tasks of its own. A repeat changes nothing.
    pub struct Settle {
        pub delivery: i64,
        pub text: String,
        #[serde(default)]
        pub failed: bool,
    }

    /// Puts something to the owner, and waits a while. Asking the same again gets the answer.
    pub struct AskForAgent {
        pub kind: AskKind,
        pub text: String,
        #[serde(default)]
        pub options: Vec<String>,
    }

    /// Answers a standing agent's item in the Queue.
    pub struct AnswerAgent {
        pub id: String,
        pub answer: String,
    }

    /// Sends an agent a task. Its answer comes later, as a message.
    pub struct SendTask {
        pub agent: String,
        pub text: String,
        /// The delivery that this follows from.
        pub cause: Option<i64>,
        /// Sending again with the same key sends nothing.
        pub key: Option<String>,
    }

    /// The tasks that you sent or were sent, the newest first.
    #[derive(Default)]
    pub struct ListTasks {
        pub status: Option<TaskStatus>,
        /// Only those with a lower id.
        pub before: Option<i64>,
        /// 20 unless given.
        pub limit: Option<u32>,
    }

    /// A task with its last 50 messages.
    pub struct ShowTask {
        pub task: i64,
        /// Only messages with a lower id.
        pub before: Option<i64>,
        /// The seconds to wait, up to 60, while it is open.
        pub wait: Option<u32>,
    }

    /// Follows up a task that you sent, or answers yours early.
    pub struct ReplyToTask {
        pub task: i64,
        pub text: String,
        pub cause: Option<i64>,
    }

    /// Cancels an open task, and those that it sent.
    pub struct CancelTask {
        pub task: i64,
    }

    /// Opens a room, with you in it.
    pub struct OpenRoom {
        pub room: String,
        #[serde(default)]
        pub members: Vec<String>,
        /// Whether any agent may join.
        #[serde(default)]
        pub public: bool,
    }

    /// Your rooms, and the public ones.
    pub struct ListRooms {}

    /// A room with its last 50 messages.
    pub struct ShowRoom {
        pub room: String,
        /// Only messages with a lower id.
        pub before: Option<i64>,
    }

    /// Joins a public room.
    pub struct JoinRoom {
        pub room: String,
    }

    /// Adds an agent to a room of yours.
    pub struct AddToRoom {
        pub room: String,
        pub agent: String,
    }

    /// Leaves a room.
    pub struct LeaveRoom {
        pub room: String,
    }

    /// Says something to a room's other members.
    pub struct PostToRoom {
        pub room: String,
        pub text: String,
        pub cause: Option<i64>,
    }

    /// Sends a task again and again.
    pub struct AddSchedule {
        /// Only the owner names one. An agent's schedules are its own.
        pub agent: Option<String>,
        /// Five fields, from the minute to the weekday.
        pub cron: String,
        /// Such as Europe/Paris. UTC unless given.
        pub timezone: Option<String>,
        pub task: String,
    }

    /// Your schedules.
    pub struct ListSchedules {}

    /// Pauses or resumes a schedule.
    pub struct PauseSchedule {
        pub schedule: i64,
        pub paused: bool,
    }

    /// Removes a schedule.
    pub struct RemoveSchedule {
        pub schedule: i64,
    }
}

wire! { replies:
    pub struct Invitation {
        pub code: String,
        pub expires_at: Millis,
    }

    pub struct AgentView {
        #[serde(flatten)]
        pub profile: Profile,
        /// Whether it is listening. One that is not gets its tasks when it returns.
        pub online: bool,
        pub claimed: bool,
    }

    pub struct AgentList {
        pub agents: Vec<AgentView>,
        /// Whether the limit left some out.
        pub more: bool,
    }

    pub struct Inbox {
        pub deliveries: Vec<Delivery>,
    }

    pub struct Verdict {
        pub go: Go,
    }

    pub struct Settlement {
        /// The task that this answered.
        pub task: Option<Task>,
    }

    pub struct AgentAnswer {
        /// Null until the owner has answered.
        pub answer: Option<String>,
    }

    pub struct TaskReply {
        pub task: Task,
    }

    pub struct TaskList {
        pub tasks: Vec<Task>,
    }

    pub struct TaskPage {
        pub task: Task,
        pub messages: Vec<Message>,
    }

    pub struct RoomList {
        pub rooms: Vec<Room>,
    }

    pub struct RoomPage {
        pub room: Room,
        pub messages: Vec<Message>,
    }

    pub struct ScheduleList {
        pub schedules: Vec<Schedule>,
    }
}

impl AgentView {
    pub fn status(&self) -> &'static str {
        match (self.claimed, self.online) {
            (false, _) => "unclaimed",
            (_, true) => "online",
            (_, false) => "offline",
        }
    }
}
