//! The model matrix.

use grid_core::{
    Rung,
    matrix::{Cell, Effort, STAGES},
};
use maud::{Html, html};

use super::fields::Values;
use crate::parts::{label, options, stage_icon};

pub fn matrix(values: &Values) -> Html {
    let cell = |cell @ Cell(rung, stage): Cell| {
        let (key, place) = (cell.to_string(), format!("{} in {}", label(rung), label(stage)));
        let (model, effort) = values.get(&key).split_once(' ').unwrap_or((values.get(&key), ""));
        values.setter(&key).form(&values.id(&key), "cell", html! {
            input name="value" value=(model) list="models" required autocomplete="off" spellcheck="false" aria-label={ "Model for " (place) } data-as="words";
            select name="value" aria-label={ "Effort for " (place) } data-as="words" { option value="" { "Default effort" } (options(Effort::ALL, effort.parse().ok().as_ref())) }
            (values.buttons(&key))
        })
    };
    html! {
        p.aside { "The model and effort that a card gets, by its difficulty and stage. Name an agent, as in codex or claude:opus, to use it there. Until you set them, Review follows Prepare, and Deliver follows Doing." }
        .wide { table.matrix {
            thead { tr { th { "Difficulty" } @for stage in STAGES { th { span.agent { (stage_icon(stage)) (label(stage)) } } } } }
            tbody { @for rung in Rung::ALL { tr {
                th scope="row" { span.agent { span.rung data-rung=(rung) {} (label(rung)) } }
                @for stage in STAGES { td { (cell(Cell(*rung, stage))) } }
            } } }
        } }
        datalist #models { @for model in ["opus", "sonnet", "haiku", "default", "claude:opus", "codex", "gemini"] { option value=(model) {} } }
    }
}
