//! Reading a large text file a page at a time.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    ops::Range,
    path::Path,
};

use grid_api::{TEXT_PAGE_BYTES, TextPage};
use grid_core::Refusal;

/// The text in `range`, and where it ends. With `has_more`, it stops short of a character that the range cuts.
pub fn read_page(path: &Path, range: Range<u64>, has_more: bool) -> io::Result<(String, u64)> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(range.start))?;
    file.take(range.end.saturating_sub(range.start)).read_to_end(&mut bytes)?;
    let cut_character = bytes.utf8_chunks().last().filter(|_| has_more).map_or(0, |chunk| chunk.invalid().len());
    bytes.truncate(bytes.len() - cut_character);
    Ok((String::from_utf8_lossy(&bytes).into(), range.start + bytes.len() as u64))
}

/// The page that starts at `from`, or else the last. A file that is not there yet is empty.
pub fn page_of_log(path: &Path, from: Option<u64>, is_growing: bool) -> Result<TextPage, Refusal> {
    let read = || -> io::Result<_> {
        let size = path.metadata()?.len();
        let from = from.map_or_else(|| line_start(path, size.saturating_sub(TEXT_PAGE_BYTES), size), Ok)?.min(size);
        let end = size.min(from + TEXT_PAGE_BYTES);
        let (text, next) = read_page(path, from..end, is_growing || end < size)?;
        Ok(TextPage { text, from, next, size })
    };
    match read() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(TextPage::default()),
        read => read.map_err(|error| Refusal::file(path, error)),
    }
}

/// Where the first whole line at or after `offset` starts, if that is before `end`.
fn line_start(path: &Path, offset: u64, end: u64) -> io::Result<u64> {
    let mut file = File::open(path)?;
    let Some(before) = offset.checked_sub(1) else { return Ok(0) };
    file.seek(SeekFrom::Start(before))?;
    let start = before + io::BufRead::skip_until(&mut io::BufReader::new(file.take(end - before)), b'\n')? as u64;
    Ok(if start < end { start } else { offset })
}
