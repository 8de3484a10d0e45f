//! Drawing the screen, at any size.

use grid_api::{CardView, Column};
use grid_core::text::one_line;
use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    style::{Style, Stylize},
    text::{Line, Span},
    widgets::{Block, Borders, List, ListState, Paragraph, Tabs, Wrap},
};
use strum::IntoEnumIterator;

use super::screen::{Asking, Screen, Tab, View};
use crate::output::Text;

/// From this width, the stages stand side by side.
const WIDE: u16 = 140;

/// As it would be printed, so that nothing in it acts as an escape.
fn safe(text: &str) -> String {
    Text::from(text).plain().trim_end_matches('\n').replace('\t', "    ")
}

pub fn all(frame: &mut Frame, screen: &mut Screen) {
    let footer = footer(screen);
    let height = footer.width().div_ceil(frame.area().width.max(1).into()).clamp(1, 4) as u16;
    let [top, body, bottom] =
        Layout::vertical([Constraint::Length(2), Constraint::Fill(1), Constraint::Length(height + 1)])
            .areas(frame.area());
    let (title, names, chosen) = match &screen.view {
        View::Card(slug, tab) => {
            (slug.to_string(), Tab::iter().map(|tab| <&str>::from(tab).to_owned()).collect(), *tab as usize)
        }
        view => {
            let names = vec!["Board".into(), format!("Queue ({})", screen.queue.len())];
            (screen.project.clone().unwrap_or("grid".into()), names, usize::from(*view == View::Queue))
        }
    };
    let ruled = |side| Block::new().borders(side).border_style(Style::new().dim());
    let tabs = Tabs::new(names).select(chosen).block(ruled(Borders::BOTTOM).title_bottom(format!(" {title} ").bold()));
    frame.render_widget(tabs, top);
    frame.render_widget(Paragraph::new(footer).wrap(Wrap { trim: false }).block(ruled(Borders::TOP)), bottom);
    let columns = screen.board.as_ref().map_or(&[][..], |board| &board.columns);
    match screen.view {
        View::Board if body.width < WIDE => cards(frame, body, screen, columns),
        View::Board => {
            let areas = Layout::horizontal(columns.iter().map(|_| Constraint::Fill(1))).spacing(1).split(body);
            columns.chunks(1).zip(&*areas).for_each(|(column, area)| cards(frame, *area, screen, column));
        }
        View::Queue => queue(frame, body, screen),
        View::Card(_, tab) => page(frame, body, screen, tab),
    }
}

fn footer(screen: &Screen) -> Line<'static> {
    let said = |text: &str| Line::from(safe(&one_line(text)));
    match (&screen.asking, &screen.said, &screen.offline, &screen.view) {
        (Some(Asking { question, typed: Some(typed), .. }), ..) => {
            Line::from(safe(&format!("{question}: {typed}_"))).bold()
        }
        (Some(Asking { question, .. }), ..) => said(&format!("{question} y/n")).bold(),
        (_, Some(Ok(text)), ..) => said(text).green(),
        (_, Some(Err(refusal)), ..) | (_, _, Some(refusal), _) => said(&refusal.to_string()).red(),
        (.., View::Board) => {
            said("Enter open · x execute · a approve · r send back · c close · Tab Queue · q quit").dim()
        }
        (.., View::Queue) => said("1-9 answer · r write one · Enter open · Tab board · q quit").dim(),
        (.., View::Card(..)) => {
            said("Tab next · x execute · a approve · r send back · c close · Esc board · q quit").dim()
        }
    }
}

fn list(frame: &mut Frame, area: Rect, rows: Vec<(Line, bool)>) {
    let mut state = ListState::default().with_selected(rows.iter().position(|(_, is_chosen)| *is_chosen));
    frame.render_stateful_widget(
        List::new(rows.into_iter().map(|(line, _)| line)).highlight_style(Style::new().reversed()),
        area,
        &mut state,
    );
}

fn cards(frame: &mut Frame, area: Rect, screen: &Screen, columns: &[Column]) {
    let row = |card: &CardView| {
        let mark = if card.queue.is_empty() { Span::raw("  ") } else { "! ".yellow() };
        let session = card.session.as_ref().map(|session| format!(" · {} {}", session.role, session.status));
        let blocked = card.waiting_on.first().map(|blocker| format!(" · waits on {blocker}"));
        let line = Line::from_iter([
            mark,
            safe(&format!("{} {}", card.number, card.title)).into(),
            session.or(blocked).unwrap_or_default().dim(),
        ]);
        (line, Some(&card.slug) == screen.chosen_card.as_ref())
    };
    let heading = |column: &Column| {
        (Line::from(format!("{} ({})", column.stage.as_str().to_uppercase(), column.total)).bold().cyan(), false)
    };
    list(
        frame,
        area,
        columns.iter().flat_map(|column| [heading(column)].into_iter().chain(column.cards.iter().map(row))).collect(),
    );
}

fn queue(frame: &mut Frame, area: Rect, screen: &Screen) {
    let Some(chosen) = screen.item() else { return frame.render_widget("Nothing waits on you.", area) };
    let [above, below] = Layout::vertical([
        Constraint::Length((screen.queue.len() as u16).min(area.height / 2) + 1),
        Constraint::Fill(1),
    ])
    .areas(area);
    let row = |item: &grid_core::question::Item| {
        (safe(&format!("{:10} {:10} {}", item.id, item.kind, item.title)).into(), item.id == chosen.id)
    };
    list(frame, above, screen.queue.iter().map(row).collect());
    let options = chosen.options.iter().zip(1..).map(|(option, number)| format!("[{number}] {}  ", one_line(option)));
    frame.render_widget(
        Paragraph::new(safe(&format!("{}\n\n{}", String::from_iter(options), chosen.text))).wrap(Wrap { trim: false }),
        below,
    );
}

fn page(frame: &mut Frame, area: Rect, screen: &mut Screen, tab: Tab) {
    let text = screen.page.as_ref().map_or("Loading…", |page| &page.text);
    // Scrolling is by row, so that no part of a long line is out of reach.
    let (width, height) = (usize::from(area.width).max(1), usize::from(area.height));
    let rows = text.lines().flat_map(|line| {
        let rows =
            Vec::from_iter(textwrap::wrap(&safe(line), width).into_iter().map(|row| Line::from(row.into_owned())));
        rows.into_iter().map(move |row| match (tab, line.as_bytes()) {
            (Tab::Diff, [b'+', ..]) => row.green(),
            (Tab::Diff, [b'-', ..]) => row.red(),
            _ => row,
        })
    });
    let mut rows = Vec::from_iter(rows.take(screen.scroll.saturating_add(height)));
    screen.scroll = screen.scroll.min(rows.len().saturating_sub(1));
    frame.render_widget(Paragraph::new(rows.split_off(screen.scroll)), area);
}
