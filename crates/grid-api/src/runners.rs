//! Requests about runners.

use grid_core::place::Runner;

use crate::wire;

wire! { requests:
    /// The runners, with what each is running.
    pub struct ListRunners {}

    /// Adds a runner, once it has been reached. Only the owner can.
    pub struct AddRunner {
        pub runner: Runner,
    }

    /// Removes a runner that no setting still needs.
    pub struct RemoveRunner {
        pub name: String,
    }

    /// Runs a command on a runner, as an agent or a check would be run.
    pub struct TestRunner {
        pub name: String,
    }
}

wire! { replies:
    pub struct RunnerList {
        pub runners: Vec<RunnerView>,
        /// Why the daemon's own machine can have no sandbox.
        pub sandbox_fault: Option<String>,
    }

    pub struct RunnerView {
        pub runner: Runner,
        pub running: Vec<String>,
    }

    pub struct RunnerTested {
        pub name: String,
        /// The agents' programs that are on its PATH.
        pub agents: Vec<String>,
        pub sandbox_fault: Option<String>,
    }
}
