//! How one command went.

use std::process::Command;

use super::{Value, assert_has};

#[derive(Debug)]
#[must_use]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    /// What it printed, less the last line end.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, 0, "{}{}", self.stdout, self.stderr);
        self.stdout.trim_end_matches('\n').into()
    }

    /// Requires this exit status, a cause and a fix, and these words among them.
    #[track_caller]
    pub fn refused(self, status: i32, words: &str) -> String {
        assert_eq!(self.status, status, "{}{}", self.stdout, self.stderr);
        for part in ["error: ", "\nfix: ", words] {
            assert_has(&self.stderr, part);
        }
        self.stderr
    }

    #[track_caller]
    pub fn envelope(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}
