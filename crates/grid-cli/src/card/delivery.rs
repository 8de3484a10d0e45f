//! `grid card delivery` and `grid card conflicts`

use grid_api::{ForecastConflicts, ShowDelivery};
use grid_core::{
    CardRef,
    delivery::{StepStatus, StepView},
    text::{counted, name_some},
};

use super::add_what_follows;
use crate::{
    context::Context,
    output::{BOLD, DIM, Done, PLAIN},
};

pub fn show(cx: &Context, card: CardRef) -> Done {
    let page = cx.call(&ShowDelivery { card })?;
    let row = |step: &StepView| {
        let repo = step.repo.as_ref().filter(|_| page.branches.len() > 1).and_then(|repo| repo.file_name());
        let name = repo.map_or(step.step.to_string(), |repo| format!("{} {}", step.step, repo.display()));
        let (style, detail) = match step.status {
            StepStatus::Skipped => (DIM, ""),
            StepStatus::Failed => (BOLD, ""),
            _ => (PLAIN, step.detail.as_str()),
        };
        [(style, name), (style, step.status.to_string()), (PLAIN, detail.into())]
    };
    cx.answer(&page, |text| {
        for branch in &page.branches {
            let upstream = branch
                .of_upstream
                .map(|(ahead, behind)| format!(" · {ahead} ahead of its upstream, {behind} behind"))
                .unwrap_or_default();
            let (commits, dirty) =
                (counted(branch.ahead as usize, "commit"), counted(branch.uncommitted, "uncommitted file"));
            text.line(format!(
                "{} · {} · {commits} on {}, {} behind{upstream} · {dirty}",
                branch.branch, branch.mode, branch.base, branch.behind
            ));
        }
        text.table(&page.steps.iter().map(row).collect::<Vec<_>>());
        add_what_follows(text, &page.summary);
    })
}

pub fn conflicts(cx: &Context) -> Done {
    let list = cx.call(&ForecastConflicts {})?;
    cx.answer(&list, |text| {
        list.conflicts.iter().for_each(|pair| {
            _ = text.line(format!("{} and {} conflict in {}", pair.cards[0], pair.cards[1], name_some(&pair.files)))
        });
        if list.conflicts.is_empty() {
            text.line("no open cards conflict");
        }
    })
}
