//! `grid logs`

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::Path,
};

use grid_agents::tail;
use grid_core::Refusal;

use crate::{
    context::Context,
    output::{Done, PLAIN, Text, reader_stays},
};

pub fn logs(cx: &Context) -> Done {
    follow(&cx.places.home.log())
}

/// A log that has grown long is emptied, and then read from its start.
fn read_on(log: &mut File, added: &mut Vec<u8>) -> io::Result<usize> {
    if log.stream_position()? > log.metadata()?.len() {
        log.rewind()?;
    }
    log.read_to_end(added)
}

/// Prints the end of a log, and then whatever is added to it.
pub fn follow(path: &Path) -> Done {
    let opened = File::open(path).and_then(|mut log| log.seek(SeekFrom::End(0)).map(|_| log));
    let mut log =
        opened.map_err(|error| Refusal::failure(format!("cannot read {}: {error}", path.display()), "grid start"))?;
    Text::from(tail(path, 40)).print();
    while reader_stays(true) {
        let mut added = Vec::new();
        read_on(&mut log, &mut added).map_err(|error| Refusal::file(path, error))?;
        Text::default().add(PLAIN, &String::from_utf8_lossy(&added)).print();
    }
    Ok(())
}
