//! Requests about the daemon itself, and their replies.

use std::path::PathBuf;

use grid_core::Refusal;

use crate::wire;

wire! { requests:
    /// Stops the daemon, after ending every process that it started.
    pub struct Shutdown {}

    /// Writes the demo project. With `force` it replaces an earlier one.
    pub struct WriteDemo {
        #[serde(default)]
        pub force: bool,
    }

    /// Every event, as server-sent events whose ids are their `seq`.
    pub struct FollowEvents {
        /// Start after this `seq`, or else now. A `Last-Event-ID` header takes its place.
        pub since: Option<i64>,
    }
}

wire! { replies:
    pub struct Done {}

    /// The body of every reply whose status is not 200.
    pub struct Failure {
        pub error: Refusal,
    }

    pub struct Health {
        pub ok: bool,
        pub pid: u32,
        pub version: String,
    }

    pub struct DemoWritten {
        pub project: String,
        pub cards: usize,
        pub workspace: PathBuf,
    }
}
