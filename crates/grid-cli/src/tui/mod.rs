//! `grid tui`. Each action is a verb of the command line, run off the drawing thread, so it has no rule of its own.

mod draw;
mod keys;
mod screen;

use std::{
    io::IsTerminal,
    sync::mpsc,
    time::{Duration, Instant},
};

use grid_core::Refusal;
use gridd::Places;
use ratatui::{
    DefaultTerminal,
    crossterm::event::{self, Event},
};

use crate::{context::Context, daemon, output::Done, parse::captured};
use keys::Asked;
use screen::{Loaded, Screen};

const REFRESH: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(25);

enum News {
    Loaded(Result<Loaded, Refusal>),
    Acted(Result<String, Refusal>),
}

pub fn run(cx: &Context) -> Done {
    if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
        return Err(Refusal::usage("grid tui needs a terminal", "use grid card ls, or grid open"));
    }
    daemon::ensure_running(cx)?;
    let screen = Screen::new(cx.project_here());
    let ended = ratatui::try_init().and_then(|terminal| attend(terminal, screen, &cx.places));
    ratatui::restore();
    ended.map_err(|error| Refusal::failure(format!("the terminal failed: {error}"), "try another"))
}

fn attend(mut terminal: DefaultTerminal, mut screen: Screen, places: &Places) -> std::io::Result<()> {
    let (tell, news) = mpsc::channel();
    let start = |work: Box<dyn FnOnce(&Places) -> News + Send>| {
        let (tell, places) = (tell.clone(), places.clone());
        std::thread::spawn(move || tell.send(work(&places)).is_ok());
    };
    let (mut due, mut is_loading, mut has_changed) = (Instant::now(), false, true);
    loop {
        if !is_loading && Instant::now() >= due {
            let wanted = screen.wanted();
            start(Box::new(move |places| News::Loaded(wanted.load(places))));
            (due, is_loading) = (Instant::now() + REFRESH, true);
        }
        for news in news.try_iter() {
            has_changed = true;
            match news {
                News::Loaded(loaded) => (is_loading, _) = (false, screen.take(loaded)),
                News::Acted(said) => (due, screen.said) = (Instant::now(), Some(said)),
            }
        }
        if std::mem::take(&mut has_changed) {
            terminal.draw(|frame| draw::all(frame, &mut screen))?;
        }
        if !event::poll(TICK)? {
            continue;
        }
        has_changed = true;
        match event::read()? {
            Event::Key(key) if key.is_press() => match screen.press(key) {
                Asked::Nothing => {}
                Asked::Load => due = Instant::now(),
                Asked::Run(words) => start(Box::new(move |places| News::Acted(captured(places, &words)))),
                Asked::Quit => return Ok(()),
            },
            _ => {}
        }
    }
}
