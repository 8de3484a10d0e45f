//! The route table.

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The request is the query string.
    Get,
    /// The request is a JSON body.
    Post,
}

pub trait Route: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const METHOD: Method;
    const PATH: &str;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;
}

/// Calls `$each!` with every row of the table.
#[macro_export]
macro_rules! routes {
    ($each:ident) => {
        $each! {
            Post "/api/shutdown" Shutdown => Done;
            Post "/api/demo" WriteDemo => DemoWritten;
            Post "/api/board/link" LinkToBoard => BoardLink;
            Post "/api/board/sign-out" SignOutBrowsers => Done;
            Get "/api/board/show" ShowBoard => Columns;
            Get "/api/plugin/ls" ListPlugins => PluginList;
            Get "/api/plugin/inspect" InspectPlugin => Inspected;
            Post "/api/plugin/install" InstallPlugin => PluginReply;
            Post "/api/plugin/rm" RemovePlugin => Done;
            Post "/api/plugin/enable" EnablePlugin => PluginReply;
            Post "/api/plugin/set" SetPluginSetting => PluginReply;
            Get "/api/plugin/logs" ReadPluginLog => TextPage;
            Get "/api/plugin/moves" ListMoves => MoveList;
            Get "/api/plugin/keys" ListKeys => KeyList;
            Post "/api/plugin/trust" TrustKey => KeyList;
            Post "/api/init" Init => ProjectReply;
            Get "/api/projects/ls" ListProjects => ProjectList;
            Get "/api/settings/get" GetSettings => SettingList;
            Post "/api/settings/set" SetSetting => SettingList;
            Post "/api/card/new" FileCard => CardReply;
            Get "/api/card/ls" ListCards => CardList;
            Get "/api/card/lines" ListLines => LineList;
            Get "/api/card/search" SearchCards => CardList;
            Get "/api/card/show" ShowCard => CardPage;
            Get "/api/card/history" ShowHistory => History;
            Get "/api/card/versions" ListVersions => VersionList;
            Post "/api/card/move" MoveCard => CardReply;
            Post "/api/card/land" LandCard => CardReply;
            Post "/api/card/edit" EditCard => CardReply;
            Post "/api/card/rewrite" RewriteCard => CardReply;
            Get "/api/card/sections" ShowSections => Rows;
            Get "/api/card/file" ReadFile => FilePage;
            Get "/api/card/log" ReadLog => TextPage;
            Get "/api/card/receipts" ListReceipts => ReceiptList;
            Post "/api/attachment/add" Attach => Attached;
            Get "/api/attachment/show" ShowAttachment => Image;
            Post "/api/card/rm" RemoveCard => Removed;
            Post "/api/card/message" MessageAgent => CardReply;
            Post "/api/card/interrupt" InterruptAgent => CardReply;
            Post "/api/card/restart" RestartAgent => CardReply;
            Get "/api/card/transcript" ReadTranscript => TranscriptPage;
            Get "/api/card/window" FindWindow => WindowCommand;
            Get "/api/card/compare" CompareAttempts => Comparison;
            Post "/api/card/keep" KeepAttempt => CardReply;
            Get "/api/usage/meters" ShowMeters => MeterList;
            Get "/api/usage/cost" ShowCost => CostTable;
            Get "/api/usage/cards" ShowLeadTime => LeadReport;
            Get "/api/queue/ls" ListQueue => QueueList;
            Post "/api/queue/answer" AnswerItem => CardReply;
            Post "/api/queue/ask" AskOwner => Asked;
            Post "/api/hooks/install" InstallHooks => HooksInstalled;
            Post "/api/hooks/run" RuleOnCall => CallRuling;
            Post "/api/hooks/turn" PassHook => HookOutput;
            Get "/api/project/rules" ListRules => RuleList;
            Post "/api/project/rules/change" ChangeRules => RuleList;
            Get "/api/skills/ls" ListSkills => SkillList;
            Get "/api/memory/ls" ListMemory => MemoryList;
            Post "/api/memory/write" Remember => MemoryList;
            Post "/api/plan/save" SavePlan => Standing;
            Get "/api/execution/status" ShowExecution => ExecutionView;
            Post "/api/execution/start" StartNode => Standing;
            Post "/api/execution/report" ReportNode => Standing;
            Post "/api/execution/retry" RetryNode => Standing;
            Post "/api/execution/brief" SaveBrief => Standing;
            Get "/api/wait" Wait => Waited;
            Post "/api/plan/approve" ApprovePlan => CardReply;
            Post "/api/execution/finish" Finish => Finished;
            Post "/api/card/attention/add" AddAttention => AttentionAdded;
            Get "/api/card/changes" ListChanges => ChangeList;
            Get "/api/card/patch" ReadPatch => PatchPage;
            Post "/api/card/undo" Undo => CardReply;
            Get "/api/review/show" ShowReview => ReviewPage;
            Post "/api/review/finding" RecordFinding => RoundReply;
            Post "/api/review/verdict" RecordVerdict => RoundReply;
            Post "/api/review/decide" DecideFinding => RoundReply;
            Post "/api/review/file" JudgeFile => FileJudged;
            Post "/api/review/comment" CommentOnLine => Comment;
            Get "/api/review/comments" ListComments => CommentList;
            Get "/api/card/delivery" ShowDelivery => DeliveryPage;
            Post "/api/card/ship" Ship => CardReply;
            Post "/api/card/sync" SyncCard => CardReply;
            Post "/api/card/conflicts" ForecastConflicts => ConflictList;
            Get "/api/verify/ls" ListRows => RowList;
            Post "/api/verify/report" ReportRow => RowList;
            Post "/api/verify/run" RunRow => RowList;
            Post "/api/verify/rerun" VerifyAgain => CardReply;
            Post "/api/verify/submit" SubmitForVerification => VerificationList;
            Get "/api/verify/status" ListVerifications => VerificationList;
            Post "/api/verify/ingest" IngestVerification => VerificationList;
            Post "/api/verify/waive" WaiveVerification => VerificationList;
            Get "/api/workflow/next" ShowNext => NextStep;
            Get "/api/workflow/try" TryMove => TriedMove;
            Get "/api/prompt/show" ShowPrompt => Prompt;
            Get "/api/project/show" ShowProject => ProjectStanding;
            Post "/api/office/edit" EditOfficeFile => OfficeReview;
            Post "/api/office/withdraw" WithdrawOfficeEdit => Withdrawn;
            Get "/api/office/review" ShowOfficeReview => OfficeReview;
            Post "/api/import" ImportCards => ImportedCards;
            Get "/api/runner/ls" ListRunners => RunnerList;
            Post "/api/runner/add" AddRunner => RunnerTested;
            Post "/api/runner/rm" RemoveRunner => RunnerList;
            Post "/api/runner/test" TestRunner => RunnerTested;
            Get "/api/app/ls" ListApps => AppList;
            Post "/api/app/start" StartApps => AppList;
            Post "/api/app/stop" StopApps => AppList;
            Get "/api/worktree/ls" ListWorktrees => WorktreeList;
            Post "/api/worktree/gc" CollectWorktrees => WorktreeList;
            Post "/api/worktree/rm" RemoveWorktree => CardReply;
            Post "/api/projects/fold" FoldProjects => Folded;
            Post "/api/projects/unfold" UnfoldProjects => Folded;
            Post "/api/project/rm" RemoveProject => Done;
            Post "/api/project/repo" ChangeRepo => ProjectReply;
            Post "/api/project/autoconfigure" Autoconfigure => Proposal;
            Post "/api/agent/invite" Invite => Invitation;
            Post "/api/agent/register" Register => AgentView;
            Post "/api/agent/rm" RemoveAgent => Done;
            Get "/api/agent/whoami" ShowSelf => AgentView;
            Get "/api/agent/show" ShowAgent => AgentView;
            Get "/api/agent/search" SearchAgents => AgentList;
            Get "/api/agent/inbox" ReadInbox => Inbox;
            Post "/api/agent/spend" Spend => Verdict;
            Post "/api/agent/settle" Settle => Settlement;
            Post "/api/agent/ask" AskForAgent => AgentAnswer;
            Post "/api/agent/answer" AnswerAgent => Done;
            Post "/api/agent/task/send" SendTask => TaskReply;
            Get "/api/agent/tasks" ListTasks => TaskList;
            Get "/api/agent/task/show" ShowTask => TaskPage;
            Post "/api/agent/task/reply" ReplyToTask => TaskReply;
            Post "/api/agent/task/cancel" CancelTask => TaskReply;
            Post "/api/agent/room/new" OpenRoom => RoomList;
            Get "/api/agent/rooms" ListRooms => RoomList;
            Get "/api/agent/room/show" ShowRoom => RoomPage;
            Post "/api/agent/room/join" JoinRoom => RoomList;
            Post "/api/agent/room/add" AddToRoom => RoomList;
            Post "/api/agent/room/leave" LeaveRoom => Done;
            Post "/api/agent/room/post" PostToRoom => RoomList;
            Post "/api/agent/schedule/new" AddSchedule => ScheduleList;
            Get "/api/agent/schedules" ListSchedules => ScheduleList;
            Post "/api/agent/schedule/pause" PauseSchedule => ScheduleList;
            Post "/api/agent/schedule/rm" RemoveSchedule => ScheduleList;
            Post "/api/review/approve" Approve => CardReply;
            Post "/api/review/request-changes" RequestChanges => CardReply;
            Post "/api/review/reject" Reject => CardReply;
        }
    };
}

macro_rules! implement {
    ($($method:ident $path:literal $request:ident => $reply:ident;)+) => {
        $(impl Route for crate::$request {
            const METHOD: Method = Method::$method;
            const PATH: &str = $path;
            type Reply = crate::$reply;
        })+
    };
}
routes!(implement);
