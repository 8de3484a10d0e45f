//! `grid logs`

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
};

use grid_agents::tail;
use grid_core::Refusal;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{
    context::Context,
    output::{Done, PLAIN, Text},
};

const PAUSE: Timespec = Timespec { tv_sec: 0, tv_nsec: 200_000_000 };

pub fn logs(cx: &Context) -> Done {
    let path = cx.places.home.log();
    let opened = File::open(&path).and_then(|mut log| log.seek(SeekFrom::End(0)).map(|_| log));
    let mut log =
        opened.map_err(|error| Refusal::failure(format!("cannot read {}: {error}", path.display()), "grid start"))?;
    Text::from(tail(&path, 40)).print();
    // Asking for no event still reports a reader that has gone.
    while poll(&mut [PollFd::new(&std::io::stdout(), PollFlags::empty())], Some(&PAUSE)).unwrap_or(0) == 0 {
        let mut added = Vec::new();
        log.read_to_end(&mut added).map_err(|error| Refusal::file(&path, error))?;
        Text::default().add(PLAIN, &String::from_utf8_lossy(&added)).print();
    }
    Ok(())
}
