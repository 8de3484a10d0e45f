//! One form for each setting. What a setting means and takes comes from the core; only its label and place are here.

use grid_api::{SetSetting, SettingList};
use grid_core::{Settings, guidance::Topic, settings::Trait};
use maud::{Html, html};

use crate::{
    action::{Action, post},
    parts::{label, panel},
};

type Group = (&'static str, &'static str, &'static [(&'static str, &'static str)]);

/// Each group's page and heading, then its keys and their labels.
#[rustfmt::skip]
const GROUPS: [Group; 12] = [
    ("rules", "Planning", &[("planFormat", "Plan format"), ("plan.auto", "Approve plans by rule"), ("tasks.max", "Tasks at once")]),
    ("rules", "Review", &[
        ("finishGate", "Finish gate"), ("review.adversarial", "Adversarial round"), ("reviewCommands", "Review commands"),
        ("attentionItems", "Attention items"), ("review.auto", "Approve work by rule"), ("review.auto.files", "Most files approved by rule"),
        ("assistant.approve", "Your own agent may approve"), ("skills.stale", "Stale skills"),
    ]),
    ("rules", "Limits", &[
        ("budget.card", "Budget per card ($)"), ("budget.day", "Budget per day ($)"), ("budget.rate", "Assumed rate ($)"),
        ("sessions.max", "Agents at once"), ("checks.heavy", "Heavy checks at once"),
    ]),
    ("rules", "Notifications", &[("notify", "Notify on this machine"), ("notify.command", "Notify command")]),
    ("agents", "Runtime", &[
        ("runtime", "Runtime"), ("agent.command", "Agent command"), ("acp.command", "ACP command"),
        ("agent.fallback", "Fallback at a usage limit"), ("permissions", "Permissions"), ("agent.retries", "Retries"),
        ("agent.silence", "Silence limit"), ("agent.patience", "Patience"),
    ]),
    ("agents", "Standing agents", &[("budget.chain", "Budget per task ($)"), ("network.hops", "Most hops")]),
    ("delivery", "How work lands", &[
        ("delivery", "Mode"), ("deliverAfter", "Deliver after"), ("deliver.askFirst", "Ask first"), ("deliver.style", "Merge style"),
        ("branch.name", "Branch name"), ("commit.message", "Commit message"),
    ]),
    ("delivery", "Repairs", &[("deliver.agent", "Agent in Deliver"), ("deliver.tries", "Tries"), ("deliver.timeout", "Git timeout")]),
    ("delivery", "Pull and merge requests", &[
        ("request.title", "Title"), ("request.body", "Body"), ("request.draft", "Open as a draft"), ("request.reviewers", "Reviewers"),
        ("request.autoMerge", "Merge when green"),
    ]),
    ("delivery", "Forge", &[("forge", "Forge"), ("forge.url", "API address"), ("forge.poll", "Poll every")]),
    ("runners", "Where things run", &[("sandbox", "Sandbox"), ("runner.agents", "Agents"), ("runner.checks", "Heavy checks")]),
    ("worktrees", "Where agents work", &[("worktrees", "A worktree for each card"), ("worktrees.folder", "Folder")]),
];
const WORDED: [Topic; 4] = [Topic::Testing, Topic::Permissions, Topic::Authorization, Topic::Handoffs];
/// Those whose text may have several lines, which a one-line field would join.
const LONG: [&str; 5] = ["agent.command", "acp.command", "notify.command", "commit.message", "request.body"];

/// The settings in force for the workspace or one project.
pub struct Values(pub SettingList);

impl Values {
    pub fn get(&self, key: &str) -> &str {
        self.0.settings.iter().find(|setting| setting.key == key).map_or("", |setting| &setting.value)
    }

    pub fn setter(&self, key: &str) -> Action {
        post(SetSetting { key: key.into(), value: None, project: self.0.project.clone() })
    }

    pub fn id(&self, key: &str) -> String {
        format!("set-{}-{key}", self.0.project.as_deref().unwrap_or_default())
    }

    /// Save once the form has changed, and Reset if it is set at this level.
    pub fn buttons(&self, key: &str) -> Html {
        html! {
            button.button.small.primary.when-changed { "Save" }
            @if self.0.chosen.iter().any(|chosen| chosen == key) {
                (self.setter(key).button(&format!("{}-reset", self.id(key)), "button small quiet unless-changed", "Reset"))
            }
        }
    }

    pub fn groups(&self, page: &str) -> Html {
        let applies = |(key, _): &&(&str, &str)| self.0.project.is_none() || !Settings::is(key, Trait::WorkspaceWide);
        html! {
            @for (_, heading, keys) in GROUPS.iter().filter(|(own, ..)| *own == page) {
                (panel(heading, html! { .rows { @for (key, name) in keys.iter().filter(applies) { (self.field(key, name)) } } }))
            }
        }
    }

    pub fn field(&self, key: &str, name: &str) -> Html {
        let (about, value, id) = (Settings::about(key), self.get(key), format!("{}-value", self.id(key)));
        self.setter(key).form(&self.id(key), "row setting", html! {
            .line {
                label for=(id) title=(key) { (name) }
                span.note { @for (at, part) in about.meaning.split('`').enumerate() { @if at % 2 == 1 { code { (part) } } @else { (part) } } }
            }
            (self.buttons(key))
            @match about.choices[..] {
                ["on", "off"] => input.switch id=(id) type="checkbox" role="switch" name="value" checked[value == "on"] data-as="switch" data-sends;,
                [] if LONG.contains(&key) => textarea id=(id) name="value" rows="1" spellcheck="false" data-as="optional" { "\n" (value) },
                [] => input id=(id) name="value" value=(value) autocomplete="off" spellcheck="false" data-as="optional";,
                _ => select id=(id) name="value" { @for choice in &about.choices { option value=(choice) selected[*choice == value] { (choice_label(choice)) } } },
            }
        })
    }

    pub fn wording(&self) -> Html {
        panel(
            "What agents are told",
            html! {
                p.aside { "A prompt carries the first paragraph of the usual text, or all of yours. " code { "grid help <topic>" } " prints it." }
                @for topic in WORDED {
                    @let key = format!("guidance.{topic}");
                    @let id = format!("{}-value", self.id(&key));
                    (self.setter(&key).form(&self.id(&key), "stack wording", html! {
                        header { label for=(id) { (label(topic)) } .spacer {} (self.buttons(&key)) }
                        textarea id=(id) name="value" data-as="optional" { "\n" (Some(self.get(&key)).filter(|own| !own.is_empty()).unwrap_or(topic.usual_text())) }
                    }))
                }
            },
        )
    }
}

pub fn choice_label(choice: &str) -> String {
    match choice {
        "pr" => "Pull request".into(),
        "github" => "GitHub".into(),
        "gitlab" => "GitLab".into(),
        other => label(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_setting_is_on_exactly_one_page() {
        let grouped = GROUPS.iter().flat_map(|(.., keys)| *keys).map(|(key, _)| key.to_string());
        let mut shown: Vec<_> = grouped.chain(WORDED.map(|topic| format!("guidance.{topic}"))).collect();
        let mut all: Vec<_> = Settings::keys().filter(|key| !key.starts_with("matrix.")).collect();
        shown.sort();
        all.sort();
        assert_eq!(shown, all);
    }
}
