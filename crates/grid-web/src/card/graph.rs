//! A plan as a graph. Each node stands one level below the last of those that it needs.

use std::collections::{BTreeMap, HashMap};

use grid_core::{execution::NodeResult, plan::Plan, text::one_line};
use maud::{Html, html};

use super::plan::tone;

const WIDTH: usize = 216;
const HEIGHT: usize = 44;
const PITCH_X: usize = WIDTH + 16;
const PITCH_Y: usize = HEIGHT + 30;
const TITLE_WIDTH: usize = 28;

/// The nodes of each level, and what each node needs, by position.
fn arrange(plan: &Plan) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
    let positions: HashMap<_, _> = plan.nodes.iter().enumerate().map(|(at, node)| (&node.id, at)).collect();
    let needs: Vec<Vec<_>> =
        plan.nodes.iter().map(|node| node.needs.iter().filter_map(|id| positions.get(id).copied()).collect()).collect();
    let (mut unmet, mut followers) = (Vec::from_iter(needs.iter().map(Vec::len)), vec![Vec::new(); needs.len()]);
    needs.iter().enumerate().for_each(|(at, own)| own.iter().for_each(|need| followers[*need].push(at)));
    let (mut levels, mut level) = (Vec::new(), Vec::from_iter((0..needs.len()).filter(|at| unmet[*at] == 0)));
    while !level.is_empty() {
        // Taken in the order of the level above, which keeps most edges from crossing.
        let freed = level.iter().flat_map(|at| &followers[*at]).copied().filter(|at| {
            unmet[*at] -= 1;
            unmet[*at] == 0
        });
        let next = freed.collect();
        levels.push(std::mem::replace(&mut level, next));
    }
    (levels, needs)
}

fn shortened(title: &str) -> String {
    let mut room = TITLE_WIDTH;
    let fits = |c: &char| room.checked_sub(if c.len_utf8() > 2 { 2 } else { 1 }).map(|left| room = left).is_some();
    let kept: String = title.chars().take_while(fits).collect();
    if kept == title { kept } else { format!("{}…", kept.trim_end()) }
}

pub(super) fn draw(plan: &Plan, results: &BTreeMap<String, NodeResult>) -> Html {
    let (levels, needs) = arrange(plan);
    let widest = levels.iter().map(Vec::len).max().unwrap_or(1);
    let mut places = vec![(0, 0); plan.nodes.len()];
    for (depth, level) in levels.iter().enumerate() {
        let indent = (widest.min(4).saturating_sub(level.len())) * PITCH_X / 2;
        level
            .iter()
            .enumerate()
            .for_each(|(across, at)| places[*at] = (1 + indent + across * PITCH_X, 1 + depth * PITCH_Y));
    }
    let status = |at: usize| results.get(&plan.nodes[at].id).map(|result| result.status).unwrap_or_default();
    let edge = |from: usize, to: usize| {
        let ((x1, y1), (x2, y2)) = (places[from], places[to]);
        let (x1, y1, x2, bend) = (x1 + WIDTH / 2, y1 + HEIGHT, x2 + WIDTH / 2, (y1 + HEIGHT + y2) / 2);
        format!("M{x1} {y1}C{x1} {bend} {x2} {bend} {x2} {y2}")
    };
    let (width, height) =
        (widest * PITCH_X - (PITCH_X - WIDTH) + 2, levels.len().max(1) * PITCH_Y - (PITCH_Y - HEIGHT) + 2);
    html! {
        #graph.graph tabindex="0" role="img" aria-label="The plan as a graph. Its steps are listed below." {
            svg.fits[widest < 5] width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) } {
                @for (to, own) in needs.iter().enumerate() { @for from in own { path.edge.done[status(*from).is_done()] d=(edge(*from, to)) {} } }
                @for (at, node) in plan.nodes.iter().enumerate() {
                    @let class = tone(status(at)).class();
                    g.node.(class) transform=(format!("translate({} {})", places[at].0, places[at].1)) data-reveal={ "node-" (at) } {
                        title { (node.title) }
                        rect width=(WIDTH) height=(HEIGHT) rx="7" {}
                        use href={ "#i-" (class) } x="10" y="14" width="16" height="16" {}
                        text x="34" y="19" { (shortened(&one_line(&node.title))) }
                        text.muted x="34" y="34" { (node.kind) " · " (status(at)) }
                    }
                }
            }
        }
    }
}
