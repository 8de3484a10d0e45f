//! The WIT world's types, and their translation from and to the core's.

use grid_core::{Actor, Millis, Stage, gate, text};

wasmtime::component::bindgen!({ path: "../../sdk/wit/0.1.0", world: "gate", exports: { default: async } });

pub use grid::gate::types;

pub fn transition(asked: &gate::Transition, (from, to): (Stage, Stage), now: Millis) -> Transition {
    let section = |section: text::Section| types::Section {
        level: section.level,
        heading: section.heading,
        text: asked.body[section.text].into(),
    };
    let card = types::Card {
        slug: asked.slug.as_ref().map(ToString::to_string),
        project: asked.project.clone(),
        title: asked.title.clone(),
        kind: asked.kind.to_string(),
        difficulty: asked.rung.to_string(),
        body: asked.body.clone(),
        sections: text::sections(&asked.body).into_iter().map(section).collect(),
    };
    let actor = match asked.actor {
        Actor::Owner => types::Actor::Owner,
        Actor::Assistant => types::Actor::Assistant,
        Actor::Session { .. } => types::Actor::Session,
        Actor::File => types::Actor::FileEdit,
        Actor::Grid => types::Actor::Grid,
    };
    Transition { card, from: stage(from), to: stage(to), actor, now }
}

fn stage(stage: Stage) -> types::Stage {
    match stage {
        Stage::Inbox => types::Stage::Inbox,
        Stage::Prepare => types::Stage::Prepare,
        Stage::Doing => types::Stage::Doing,
        Stage::Review => types::Stage::Review,
        Stage::Deliver => types::Stage::Deliver,
        Stage::Verify => types::Stage::Verify,
        Stage::Close => types::Stage::Close,
    }
}

pub fn verdict(answer: Verdict) -> gate::Verdict {
    let objection = |said: types::Objection| gate::Objection { reason: cut(&said.reason), fix: cut(&said.fix) };
    match answer {
        Verdict::Allow => gate::Verdict::Allow,
        Verdict::Warn(said) => gate::Verdict::Warn(objection(said)),
        Verdict::Block(said) => gate::Verdict::Block(objection(said)),
    }
}

/// A gate's words are stored and shown, so they are kept to a paragraph.
pub fn cut(text: &str) -> String {
    text.chars().take(2000).collect()
}
