//! git's latest answers about objects, which cannot change. Each step of a landing asks much what the last one did.

use std::{
    collections::VecDeque,
    ffi::OsString,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use grid_system::locked;

use crate::program::Output;

/// Brief, because an answer may rest on a merge driver, or name an object that nothing keeps from `git gc`.
const KEPT_FOR: Duration = Duration::from_secs(10);
const MOST_ANSWERS: usize = 64;
const LARGEST_ANSWER_BYTES: usize = 1 << 20;

/// A folder, and the arguments that git was given there.
pub(crate) type Question = Vec<OsString>;

static ANSWERS: Mutex<VecDeque<(Question, Instant, Arc<Output>)>> = Mutex::new(VecDeque::new());

pub(crate) fn answer_to(question: &Question) -> Option<Arc<Output>> {
    let mut answers = locked(&ANSWERS);
    answers.retain(|(_, given, _)| given.elapsed() < KEPT_FOR);
    answers.iter().find(|(asked, ..)| asked == question).map(|(.., answer)| answer.clone())
}

pub(crate) fn note(question: Question, answer: &Arc<Output>) {
    if answer.stdout.len() <= LARGEST_ANSWER_BYTES {
        let mut answers = locked(&ANSWERS);
        answers.truncate(MOST_ANSWERS - 1);
        answers.push_front((question, Instant::now(), answer.clone()));
    }
}
