//! What each key does.

use grid_core::{Refusal, Slug, question::ItemKind};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use strum::IntoEnumIterator;

use super::screen::{Asking, Screen, Tab, View};

const PAGE_LINES: isize = 15;

pub enum Asked {
    Nothing,
    Load,
    Run(Vec<String>),
    Quit,
}

fn command(words: &[&str]) -> Vec<String> {
    ["grid"].iter().chain(words).map(|word| (*word).into()).collect()
}

fn stepped<T: PartialEq + Clone>(all: Vec<T>, from: Option<&T>, by: isize) -> Option<T> {
    let at = all.iter().position(|one| Some(one) == from).unwrap_or(0);
    all.get(at.saturating_add_signed(by)).or(all.last()).cloned()
}

impl Screen {
    pub fn press(&mut self, key: KeyEvent) -> Asked {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return if key.code == KeyCode::Char('c') { Asked::Quit } else { Asked::Nothing };
        }
        if let Some(asking) = self.asking.take() {
            return self.answer(asking, key.code);
        }
        self.said = None;
        let card = match &self.view {
            View::Board => self.chosen_card.clone(),
            View::Queue => self.item().map(|item| item.card.clone()),
            View::Card(slug, _) => Some(slug.clone()),
        };
        match (key.code, self.view.clone(), card) {
            (KeyCode::Char('q'), ..) => Asked::Quit,
            (KeyCode::Down | KeyCode::Char('j'), ..) => self.step(1),
            (KeyCode::Up | KeyCode::Char('k'), ..) => self.step(-1),
            (KeyCode::PageDown | KeyCode::Char(' '), ..) => self.step(PAGE_LINES),
            (KeyCode::PageUp, ..) => self.step(-PAGE_LINES),
            (KeyCode::Tab | KeyCode::Right | KeyCode::Char('l'), View::Card(slug, tab), _) => self.turn(slug, tab, 1),
            (KeyCode::BackTab | KeyCode::Left | KeyCode::Char('h'), View::Card(slug, tab), _) => {
                self.turn(slug, tab, -1)
            }
            (KeyCode::Tab, View::Board, _) => self.show(View::Queue),
            (KeyCode::Tab | KeyCode::Esc, ..) => self.show(View::Board),
            (KeyCode::Char(digit @ '1'..='9'), View::Queue, Some(card)) => {
                self.choose(card, digit as usize - '1' as usize)
            }
            (KeyCode::Char('r'), View::Queue, _) if let Some(item) = self.item().filter(|item| item.takes_text) => {
                self.ask(format!("Answer {}", item.id), command(&["queue", "answer", "--", &item.id]), true)
            }
            (code, _, Some(card)) => self.act(code, card),
            _ => Asked::Nothing,
        }
    }

    fn act(&mut self, code: KeyCode, card: Slug) -> Asked {
        let slug = &card.to_string();
        match code {
            KeyCode::Enter => self.show(View::Card(card, Tab::Card)),
            KeyCode::Char('x') => Asked::Run(command(&["workflow", "run", slug])),
            KeyCode::Char('c') => self.ask(format!("Close {slug}?"), command(&["card", "close", slug]), false),
            KeyCode::Char('r') => self.ask(
                format!("What should {slug} change"),
                command(&["review", "request-changes", slug, "--note"]),
                true,
            ),
            // An approval names the snapshot on the screen, so it is given only there.
            KeyCode::Char('a') if self.view != View::Card(card.clone(), Tab::Diff) => {
                self.show(View::Card(card, Tab::Diff))
            }
            KeyCode::Char('a') => match self.page.as_ref().and_then(|page| page.shown.as_ref()) {
                Some(shown) => {
                    let words = command(&["review", "approve", slug, "--snapshot", &shown.join(",")]);
                    self.ask(format!("Approve this diff of {slug}?"), words, false)
                }
                None => {
                    self.said =
                        Some(Err(Refusal::contract("the whole diff is not shown", format!("grid review step {slug}"))));
                    Asked::Nothing
                }
            },
            _ => Asked::Nothing,
        }
    }

    fn choose(&mut self, card: Slug, option: usize) -> Asked {
        match self.item().and_then(|item| Some((item, item.options.get(option)?))) {
            Some((item, _)) if item.kind == ItemKind::Review => self.show(View::Card(card, Tab::Diff)),
            Some((item, option)) => self.ask(
                format!("Answer {} with {option}?", item.id),
                command(&["queue", "answer", "--", &item.id, option]),
                false,
            ),
            None => Asked::Nothing,
        }
    }

    fn ask(&mut self, question: String, words: Vec<String>, takes_text: bool) -> Asked {
        self.asking = Some(Asking { question, words, typed: takes_text.then(String::new) });
        Asked::Nothing
    }

    fn answer(&mut self, mut asking: Asking, code: KeyCode) -> Asked {
        match (code, &mut asking.typed) {
            (KeyCode::Char('y'), None) | (KeyCode::Enter, Some(_)) => {
                return Asked::Run(asking.words.into_iter().chain(asking.typed).collect());
            }
            (KeyCode::Esc, _) | (_, None) => return Asked::Nothing,
            (KeyCode::Char(letter), Some(typed)) => typed.push(letter),
            (KeyCode::Backspace, Some(typed)) => _ = typed.pop(),
            _ => {}
        }
        self.asking = Some(asking);
        Asked::Nothing
    }

    fn show(&mut self, view: View) -> Asked {
        (self.view, self.page, self.scroll) = (view, None, 0);
        Asked::Load
    }

    fn turn(&mut self, card: Slug, tab: Tab, by: isize) -> Asked {
        self.show(View::Card(card, stepped(Tab::iter().collect(), Some(&tab), by).unwrap_or(tab)))
    }

    fn step(&mut self, by: isize) -> Asked {
        match self.view {
            View::Board => {
                self.chosen_card =
                    stepped(self.cards().map(|card| card.slug.clone()).collect(), self.chosen_card.as_ref(), by)
            }
            View::Queue => {
                self.chosen_item =
                    stepped(self.queue.iter().map(|item| item.id.clone()).collect(), self.chosen_item.as_ref(), by)
            }
            View::Card(..) => self.scroll = self.scroll.saturating_add_signed(by),
        }
        Asked::Nothing
    }
}
