//! A limit on how many things run at once. The rest wait in order, and the limit can change while they do.

use std::collections::BTreeSet;

use tokio::sync::watch;

#[derive(Default)]
struct Line {
    capacity: usize,
    taken: usize,
    tickets_issued: u64,
    waiting: BTreeSet<(i64, u64)>,
}

pub struct Slots(watch::Sender<Line>);

/// A place in the line, and then among those running. Dropping it gives up either.
pub struct Slot {
    line: watch::Sender<Line>,
    ticket: (i64, u64),
}

impl Slots {
    pub fn new(capacity: usize) -> Self {
        Self(watch::Sender::new(Line { capacity, ..Line::default() }))
    }

    pub fn set_capacity(&self, capacity: usize) {
        self.0.send_modify(|line| line.capacity = capacity);
    }

    /// How many are running or waiting.
    pub fn demand(&self) -> usize {
        let line = self.0.borrow();
        line.taken + line.waiting.len()
    }

    /// A lower `rank` goes first, and equal ranks in the order they came. The place is taken at once, not when polled.
    pub fn take(&self, rank: i64) -> impl Future<Output = Slot> + use<> {
        let mut slot = Slot { line: self.0.clone(), ticket: (rank, 0) };
        self.0.send_modify(|line| {
            line.tickets_issued += 1;
            slot.ticket.1 = line.tickets_issued;
            line.waiting.insert(slot.ticket);
        });
        async move {
            let (mut changes, ticket) = (slot.line.subscribe(), slot.ticket);
            let enter = |line: &mut Line| {
                let is_next = line.taken < line.capacity && line.waiting.first() == Some(&ticket);
                if is_next {
                    line.waiting.pop_first();
                    line.taken += 1;
                }
                is_next
            };
            while !slot.line.send_if_modified(enter) {
                let _ = changes.changed().await;
            }
            slot
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.line.send_modify(|line| line.taken -= usize::from(!line.waiting.remove(&self.ticket)));
    }
}
