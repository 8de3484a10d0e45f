//! Files that a process appends its output to: keeping them short, and reading their end.

use std::{
    convert::Infallible,
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::Duration,
};

const LOG_CAP_BYTES: u64 = 8 << 20;
const LOOK_EVERY: Duration = Duration::from_secs(2);

fn earlier_part(log: &Path) -> PathBuf {
    log.with_added_extension("1")
}

pub(crate) fn append_to(path: &Path) -> io::Result<File> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::options().create(true).append(true).open(path)
}

pub(crate) fn remove(log: &Path) {
    let _ = fs::remove_file(log).and_then(|()| fs::remove_file(earlier_part(log)));
}

fn last_bytes(path: &Path, count: u64) -> io::Result<io::Take<File>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(count)))?;
    Ok(file.take(count))
}

/// Moves the end of a log that is over its cap to `<log>.1`, and empties it. Its writers keep it open, so it is copied.
pub fn rotate(log: &Path) -> io::Result<()> {
    if log.metadata()?.len() <= LOG_CAP_BYTES {
        return Ok(());
    }
    let (mut end, mut kept) = (last_bytes(log, LOG_CAP_BYTES)?, File::create(earlier_part(log))?);
    io::copy(&mut end, &mut kept)?;
    // What was written during the copy.
    end.set_limit(LOG_CAP_BYTES);
    io::copy(&mut end, &mut kept)?;
    File::options().write(true).open(log)?.set_len(0)
}

pub(crate) async fn keep_short(log: &Path) -> Infallible {
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let log = log.to_owned();
        let _ = tokio::task::spawn_blocking(move || rotate(&log)).await;
    }
}

/// The last lines of a log, however large it is.
pub fn tail(log: &Path, lines: usize) -> String {
    const MOST_BYTES: u64 = 4000;
    let mut bytes = Vec::new();
    let wanting = MOST_BYTES.saturating_sub(log.metadata().map_or(MOST_BYTES, |log| log.len()));
    for part in [last_bytes(&earlier_part(log), wanting), last_bytes(log, MOST_BYTES)] {
        let _ = part.and_then(|mut part| part.read_to_end(&mut bytes));
    }
    let text = String::from_utf8_lossy(&bytes);
    let all: Vec<_> = text.trim_end().lines().collect();
    all[all.len().saturating_sub(lines)..].join("\n")
}
