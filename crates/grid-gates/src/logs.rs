//! Each installed gate's calls, with what it logged, for its author.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};

use grid_core::text::one_line;
use grid_plugin_host::{Answer, Call};

use crate::Gates;

/// Past this the log is set aside, in place of the one before it.
const LOG_CAP_BYTES: u64 = 1 << 20;

impl Gates {
    pub fn log_of(&self, plugin: &str) -> PathBuf {
        self.logs.join(format!("{plugin}.log"))
    }

    /// A log that cannot be written changes no verdict.
    pub(crate) fn log(&self, plugin: &str, Call { transition, arrow: (from, to), now, .. }: &Call, answer: &Answer) {
        let (at, path) = (jiff::Timestamp::from_millisecond(*now).unwrap_or_default(), self.log_of(plugin));
        let card = transition.slug.as_ref().map_or("a new card".into(), ToString::to_string);
        let reason = answer.verdict.objection().map(|said| format!(": {}", one_line(&said.reason))).unwrap_or_default();
        let lines: String = answer.log.iter().flat_map(|line| line.lines()).map(|line| format!("  {line}\n")).collect();
        let append = || -> io::Result<()> {
            fs::create_dir_all(&self.logs)?;
            if path.metadata().is_ok_and(|log| log.len() > LOG_CAP_BYTES) {
                fs::rename(&path, path.with_extension("log.1"))?;
            }
            let entry = format!("{at:.0} {card} {from} → {to} {}{reason}\n{lines}", answer.verdict.word());
            File::options().create(true).append(true).open(&path)?.write_all(entry.as_bytes())
        };
        let _ = append();
    }
}
