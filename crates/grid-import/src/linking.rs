//! From items to cards: giving each a lasting origin, and keeping the links that Grid's rules allow.

use std::collections::{HashMap, HashSet};

use grid_core::{
    CardType, Stage,
    import::{Imported, titled},
    text::{one_line, sealed},
};

use crate::{Item, Problem, Source};

/// Ids are compared whatever their case and padding.
fn key(id: &str) -> String {
    let parts = id.trim().trim_start_matches('#').split_inclusive(['-', '.']);
    let unpadded = |part: &'_ str| match part.trim_end_matches(['-', '.']).parse::<u64>() {
        Ok(number) => format!("{number}{}", part.trim_start_matches(|c: char| c.is_ascii_digit())),
        Err(_) => part.to_lowercase(),
    };
    parts.map(unpadded).collect()
}

struct Links<'a> {
    items: &'a [Item],
    parents: Vec<Option<usize>>,
    blockers: Vec<Vec<usize>>,
    problems: &'a mut Vec<Problem>,
}

pub fn cards(tool: Source, items: &[Item], problems: &mut Vec<Problem>) -> Vec<(Imported, Problem)> {
    let mut links =
        Links { items, parents: vec![None; items.len()], blockers: vec![Vec::new(); items.len()], problems };
    links.resolve();
    links.flatten();
    let (order, mut seen) = (links.order(), HashMap::<_, usize>::new());
    let origin = |item: &Item| {
        let origin = one_line(&format!("{tool}:{} {}", item.id, item.mark).replace(char::is_control, " "));
        let repeats = *seen.entry(origin.clone()).and_modify(|count| *count += 1).or_insert(1);
        if repeats == 1 { origin } else { format!("{origin} ({repeats})") }
    };
    let origins: Vec<_> = items.iter().map(origin).collect();
    let parents: HashSet<_> = links.parents.iter().flatten().collect();
    let card = |at: usize| {
        let item = &items[at];
        let body = format!("{}## Imported\n\nFrom {tool}, {}.\n\n{}", sealed(&item.body), item.id, item.facts);
        let (title, body) = titled(if item.title.is_empty() { &item.id } else { &item.title }, &body);
        Imported {
            origin: origins[at].clone(),
            title,
            body,
            kind: if parents.contains(&at) { CardType::Masterplan } else { item.kind },
            stage: item.stage,
            adapter: item.adapter.clone(),
            parent: links.parents[at].map(|parent| origins[parent].clone()),
            blocked_by: links.blockers[at].iter().map(|blocker| origins[*blocker].clone()).collect(),
        }
    };
    let place = |item: &Item| Problem { path: item.path.clone(), line: item.line, message: String::new() };
    order.into_iter().map(|at| (card(at), place(&items[at]))).collect()
}

impl Links<'_> {
    fn report(&mut self, at: usize, message: &str) {
        let Item { path, line, id, .. } = &self.items[at];
        self.problems.push(Problem { path: path.clone(), line: *line, message: format!("{id} {message}") });
    }

    /// An id that several items have means the first.
    fn resolve(&mut self) {
        let (items, mut named) = (self.items, HashMap::new());
        for (at, item) in items.iter().enumerate() {
            if *named.entry(key(&item.id)).or_insert(at) != at {
                self.report(at, "is the id of another item too; both are imported");
            }
        }
        for (at, item) in items.iter().enumerate() {
            item.aliases.iter().for_each(|alias| _ = named.entry(key(alias)).or_insert(at));
        }
        for (at, item) in items.iter().enumerate() {
            let mut find = |relation: &str, ids: &[String]| -> Vec<usize> {
                let found = ids.iter().filter_map(|id| {
                    let found = named.get(&key(id)).copied();
                    found
                        .or_else(|| (self.report(at, &format!("{relation} {id}, which is not in this import")), None).1)
                });
                found.collect()
            };
            let (parent, blockers, blocked) = (
                find("has the parent", item.parent.as_slice()),
                find("depends on", &item.blocked_by),
                find("blocks", &item.blocks),
            );
            self.parents[at] = parent.first().copied();
            self.blockers[at].extend(blockers);
            blocked.into_iter().for_each(|other| self.blockers[other].push(at));
        }
    }

    /// Subcards are one level deep, and are built and closed with their masterplan.
    fn flatten(&mut self) {
        let given = self.parents.clone();
        for (at, parent) in given.iter().enumerate().filter_map(|(at, parent)| Some((at, (*parent)?))) {
            let above = std::iter::successors(Some(parent), |one| given[*one]).take(grid_core::text::NESTING_CAP);
            let top = above.last().filter(|top| given[*top].is_none());
            let [own, of_top] = [at, top.unwrap_or(at)].map(|one| self.items[one].stage);
            self.parents[at] = top.filter(|_| own == Stage::Close || of_top <= Stage::Doing);
            let name = top.map_or("", |top| &self.items[top].id);
            match (top, self.parents[at]) {
                (None, _) => self.report(at, "is in a cycle of parents, so it has none"),
                (_, None) => self.report(at, &format!("is open and its parent {name} is finished, so it stands alone")),
                _ if top != Some(parent) => self.report(at, &format!("is nested, so it is a subcard of {name}")),
                _ => {}
            }
        }
    }

    /// Each item after all that it refers to, and otherwise as given. A dependency that would close a cycle is dropped.
    fn order(&mut self) -> Vec<usize> {
        let mut order = Vec::new();
        let (mut is_entered, mut is_placed) = (vec![false; self.items.len()], vec![false; self.items.len()]);
        let mut unread = self.blockers.clone();
        unread.iter_mut().for_each(|blockers| {
            blockers.sort_by(|one, other| other.cmp(one));
            blockers.dedup();
        });
        self.blockers.iter_mut().for_each(Vec::clear);
        for first in 0..self.items.len() {
            let mut path = vec![first];
            while let Some(&at) = path.last() {
                is_entered[at] = true;
                let is_waiting = |one: usize| is_entered[one] && !is_placed[one];
                if let Some(parent) = self.parents[at].filter(|parent| !is_entered[*parent]) {
                    path.push(parent);
                } else if let Some(blocker) = unread[at].pop() {
                    if is_waiting(blocker)
                        || self.parents[blocker].is_some_and(is_waiting)
                        || self.parents[at] == Some(blocker)
                    {
                        let name = &self.items[blocker].id;
                        self.report(at, &format!("depends on {name}, which would be a cycle, so that is dropped"));
                    } else {
                        self.blockers[at].push(blocker);
                        path.extend((!is_entered[blocker]).then_some(blocker));
                    }
                } else {
                    order.extend((!is_placed[at]).then_some(at));
                    is_placed[at] = true;
                    path.pop();
                }
            }
        }
        order
    }
}
