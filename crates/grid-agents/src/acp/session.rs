//! Opening an ACP session, and running one prompt in it.

use std::time::Duration;

use agent_client_protocol::{
    Agent, Error, ErrorCode,
    schema::ProtocolVersion,
    v1::{ConnectionTo, schema::*},
};
use grid_core::TurnEnd;
use serde_json::json;

use super::{presets::starts_with_model, updates::Shared};
use crate::{
    Line, Report, Turn,
    runtime::{failed, limited},
};

const TIME_TO_CANCEL: Duration = Duration::from_secs(2);
const MOST_PROMPTS: u32 = 10;
/// The mode in which agents ask before they act.
const ASKING_MODE: &str = "default";

struct Opened {
    id: SessionId,
    remembers: bool,
    modes: Option<SessionModeState>,
    options: Vec<SessionConfigOption>,
}

/// Returns none if the process went quiet, or the turn was stopped, before its end.
pub async fn hold(agent: &ConnectionTo<Agent>, turn: &Turn, line: &mut Line, follower: &Shared) -> Option<TurnEnd> {
    // The protocol has no way to steer, so messages stay unread until the next turn.
    let stopped = async { while line.messages.recv().await.is_some() {} };
    tokio::pin!(stopped);
    let prepared = async {
        let opened = open(agent, turn, follower).await?;
        line.reports.send(Report::Conversation(opened.id.to_string()));
        configure(agent, turn, &opened, follower).await.map(|()| opened)
    };
    let Opened { id, remembers, .. } = tokio::select! {
        prepared = prepared => match prepared {
            Ok(opened) => opened,
            Err(error) => return end_of(error, follower),
        },
        () = &mut stopped => return None,
    };
    let (mut text, mut prompts) = (turn.prompt(remembers), 0);
    let stop_reason = loop {
        if let Err(error) = follower.lock().begin(&text) {
            return Some(failed(error));
        }
        // Text that starts with a slash would be taken for a command.
        let prompt =
            agent.send_request(PromptRequest::new(id.clone(), vec![format!("[Grid] {text}").into()])).block_task();
        tokio::pin!(prompt);
        let answer = tokio::select! {
            answer = &mut prompt => answer,
            () = &mut stopped => {
                let _ = agent.send_notification(CancelNotification::new(id));
                let usage = tokio::time::timeout(TIME_TO_CANCEL, prompt).await.ok()?.ok()?.usage;
                follower.lock().prompt_ended(usage);
                return None;
            }
        };
        let PromptResponse { stop_reason, usage, .. } = match answer {
            Ok(response) => response,
            Err(error) => return end_of(error, follower),
        };
        let mut follower = follower.lock();
        follower.prompt_ended(usage);
        if let Some(error) = follower.error.take() {
            return Some(if names_a_limit(&error) { limited(None) } else { failed(error) });
        }
        prompts += 1;
        // Some agents stop at a denial, since none is told its reason.
        match follower.denial.take().filter(|_| prompts < MOST_PROMPTS) {
            Some(reason) => {
                text = format!("That call was denied. Carry on without it, if there is more to do.\n{reason}")
            }
            None => break stop_reason,
        }
    };
    Some(match stop_reason {
        StopReason::EndTurn => TurnEnd::Completed,
        StopReason::Refusal => failed("its model refused to go on"),
        StopReason::Cancelled => failed("its agent cancelled the turn"),
        _ => failed("its agent met its own limit on one turn"),
    })
}

/// The protocol has no code for one, so most agents only pass on their provider's words.
fn names_a_limit(said: &str) -> bool {
    let said = said.to_lowercase();
    ["quota", "rate limit", "429 "].iter().any(|words| said.contains(words))
}

fn end_of(error: Error, follower: &Shared) -> Option<TurnEnd> {
    let is_limit = error.data.as_ref().is_some_and(|data| data["errorKind"] == "rate_limit")
        || i32::from(error.code) == 429
        || names_a_limit(&error.to_string());
    match error.code {
        _ if agent_client_protocol::is_incoming_transport_closed(&error) => None,
        _ if is_limit => Some(limited(follower.lock().limit_resets)),
        ErrorCode::AUTH_REQUIRED => {
            Some(failed(format!("its agent is not signed in ({}); run it by hand once, to sign in", error.message)))
        }
        _ => Some(failed(error)),
    }
}

async fn open(agent: &ConnectionTo<Agent>, turn: &Turn, follower: &Shared) -> Result<Opened, Error> {
    let able =
        ClientCapabilities::new().elicitation(ElicitationCapabilities::new().form(ElicitationFormCapabilities::new()));
    let hello = InitializeRequest::new(ProtocolVersion::V1).client_capabilities(able);
    let hello = agent
        .send_request(hello.client_info(Implementation::new("grid", env!("CARGO_PKG_VERSION"))))
        .block_task()
        .await?;
    hello.agent_info.into_iter().for_each(|info| follower.lock().name_agent(info.name));
    let (able, mut others) = (hello.agent_capabilities, turn.folders());
    let cwd = others.remove(0);
    others.retain(|_| able.session_capabilities.additional_directories.is_some());
    // For Claude's adapter, which would otherwise follow the worktree's own settings. Other agents ignore it.
    let options = json!({ "settingSources": ["user"], "settings": { "permissions": { "ask": ["Bash", "Edit"] } } });
    let meta = Meta::from_iter([("claudeCode".into(), json!({ "options": options }))]);

    // A session that cannot be resumed is begun again.
    if let Some(id) = turn.conversation.clone().map(SessionId::new) {
        let mut resumed = None;
        if able.session_capabilities.resume.is_some() {
            let request =
                ResumeSessionRequest::new(id.clone(), &cwd).additional_directories(others.clone()).meta(meta.clone());
            resumed =
                agent.send_request(request).block_task().await.ok().map(|reply| (reply.modes, reply.config_options));
        }
        // Qwen Code offers to resume, and can only load.
        if resumed.is_none() && able.load_session {
            let request =
                LoadSessionRequest::new(id.clone(), &cwd).additional_directories(others.clone()).meta(meta.clone());
            resumed =
                agent.send_request(request).block_task().await.ok().map(|reply| (reply.modes, reply.config_options));
        }
        if let Some((modes, options)) = resumed {
            return Ok(Opened { id, remembers: true, modes, options: options.unwrap_or_default() });
        }
    }
    let new =
        agent.send_request(NewSessionRequest::new(cwd).additional_directories(others).meta(meta)).block_task().await?;
    Ok(Opened {
        id: new.session_id,
        remembers: false,
        modes: new.modes,
        options: new.config_options.unwrap_or_default(),
    })
}

fn select<'a>(
    options: &'a [SessionConfigOption],
    category: &SessionConfigOptionCategory,
) -> Option<(&'a SessionConfigId, &'a SessionConfigSelect)> {
    options.iter().filter(|option| option.category.as_ref() == Some(category)).find_map(|option| match &option.kind {
        SessionConfigKind::Select(select) => Some((&option.id, select)),
        _ => None,
    })
}

async fn configure(agent: &ConnectionTo<Agent>, turn: &Turn, opened: &Opened, follower: &Shared) -> Result<(), Error> {
    let modes = opened.modes.iter().flat_map(|modes| &modes.available_modes);
    if modes.clone().any(|mode| &*mode.id.0 == ASKING_MODE) {
        agent.send_request(SetSessionModeRequest::new(opened.id.clone(), ASKING_MODE)).block_task().await?;
    }
    let set = async |id: &SessionConfigId, value: &str| {
        let request =
            SetSessionConfigOptionRequest::new(opened.id.clone(), id.clone(), SessionConfigValueId::new(value));
        agent.send_request(request).block_task().await.map(|reply| reply.config_options)
    };
    let mut options = opened.options.clone();
    match (&turn.choice.model, select(&opened.options, &SessionConfigOptionCategory::Model)) {
        _ if starts_with_model(follower.lock().runtime) => {}
        (Some(model), Some((id, _))) => options = set(id, model).await?,
        (Some(model), None) => {
            return Err(Error::new(
                ErrorCode::INVALID_PARAMS,
                format!("its agent offers no choice of model, so it cannot use {model}"),
            ));
        }
        (None, _) => {}
    }
    let current =
        select(&options, &SessionConfigOptionCategory::Model).map(|(_, model)| model.current_value.to_string());
    follower.lock().model = turn.choice.model.clone().or(current);
    // Agents name their levels differently, so one that it does not have is left to it.
    if let Some((effort, (id, _))) =
        turn.choice.effort.zip(select(&options, &SessionConfigOptionCategory::ThoughtLevel))
    {
        let _ = set(id, effort.as_str()).await;
    }
    Ok(())
}
