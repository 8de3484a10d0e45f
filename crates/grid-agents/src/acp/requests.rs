//! Answering what an ACP agent asks: whether a tool call may run, and its questions for the owner.

use std::{collections::BTreeMap, path::PathBuf};

use agent_client_protocol::v1::schema::*;
use grid_core::permission::Call;

use crate::{
    Reports,
    reports::{Question, Suggestion},
};

/// Why these may not go ahead, if they may not.
pub async fn denial(calls: Vec<Call>, folders: &[PathBuf], reports: &Reports) -> Option<String> {
    for call in calls {
        if let Err(reason) = reports.permit(call.clone(), "Its agent asks first", Some(folders)).await {
            return Some(format!("{reason}\n{call}"));
        }
    }
    None
}

/// Only ever for once, so that the agent asks again and the ruling stays Grid's.
pub fn choose(options: &[PermissionOption], is_allowed: bool) -> RequestPermissionResponse {
    let kind = if is_allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
    RequestPermissionResponse::new(match options.iter().find(|option| option.kind == kind) {
        Some(option) => RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone())),
        None => RequestPermissionOutcome::Cancelled,
    })
}

/// A field beside a choice, for an answer that is none of its options.
const OWN_ANSWER: &str = "_custom";

pub async fn inquire(request: CreateElicitationRequest, reports: &Reports) -> CreateElicitationResponse {
    let answers = match request.mode {
        ElicitationMode::Form(form) => fill(&request.message, &form.requested_schema.properties, reports).await,
        _ => None,
    };
    CreateElicitationResponse::new(answers.map_or(ElicitationAction::Decline, |answers| {
        ElicitationAction::Accept(ElicitationAcceptAction::new().content(answers))
    }))
}

async fn fill(
    message: &str,
    fields: &BTreeMap<String, ElicitationPropertySchema>,
    reports: &Reports,
) -> Option<BTreeMap<String, ElicitationContentValue>> {
    let mut questions = Vec::new();
    for (id, field) in
        fields.iter().filter(|(id, _)| id.strip_suffix(OWN_ANSWER).is_none_or(|choice| !fields.contains_key(choice)))
    {
        let (title, description, plain, titled) = match field {
            ElicitationPropertySchema::String(one) => {
                (&one.title, &one.description, one.enum_values.as_ref(), one.one_of.as_ref())
            }
            ElicitationPropertySchema::Array(many) => match &many.items {
                MultiSelectItems::String(items) => (&many.title, &many.description, Some(&items.values), None),
                MultiSelectItems::Titled(items) => (&many.title, &many.description, None, Some(&items.options)),
                _ => return None,
            },
            _ => return None,
        };
        let plain = plain.into_iter().flatten().map(|label| Suggestion { label: label.clone(), description: None });
        let titled = titled
            .into_iter()
            .flatten()
            .map(|option| Suggestion { label: option.value.clone(), description: option.description.clone() });
        let question = description.as_ref().or(title.as_ref()).unwrap_or(id);
        questions.push(Question {
            id: id.clone(),
            question: format!("{message} {question}"),
            options: Some(plain.chain(titled).collect()),
        });
    }
    // The message is the question itself, unless it only leads up to the field.
    if let [only] = &mut questions[..]
        && !message.ends_with(':')
    {
        only.question = message.into();
    }
    let answers = reports.inquire(&questions).await.ok()?;
    let place = |(asked, answer): (Question, String)| {
        let (own, is_offered) =
            (format!("{}{OWN_ANSWER}", asked.id), asked.options.iter().flatten().any(|option| option.label == answer));
        match fields.get(&asked.id) {
            _ if !is_offered && fields.contains_key(&own) => (own, ElicitationContentValue::String(answer)),
            Some(ElicitationPropertySchema::Array(_)) => {
                let chosen =
                    if is_offered { vec![answer] } else { answer.split(',').map(|one| one.trim().into()).collect() };
                (asked.id, ElicitationContentValue::StringArray(chosen))
            }
            _ => (asked.id, ElicitationContentValue::String(answer)),
        }
    };
    (!questions.is_empty()).then(|| questions.into_iter().zip(answers).map(place).collect())
}
