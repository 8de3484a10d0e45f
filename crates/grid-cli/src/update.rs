//! `grid update`, which only checks. It asks nothing of anyone but the feed that the user has named.

use std::{collections::BTreeMap, env, io::Read};

use grid_api::ListCards;
use grid_core::{Refusal, SessionStatus, text::counted};
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{
    context::{Context, read_named},
    output::Done,
};

const FEED_VARIABLE: &str = "GRID_UPDATE_FEED";
const FEED_CAP_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// [default: GRID_UPDATE_CHANNEL, or else alpha]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
}

#[derive(Deserialize)]
struct Feed {
    channels: BTreeMap<String, Build>,
}

#[derive(Serialize, Deserialize)]
struct Build {
    version: Version,
    url: Option<String>,
}

#[derive(Serialize)]
struct Checked {
    version: Version,
    feed: Option<String>,
    channel: String,
    latest: Option<Build>,
    /// Null where there is no feed to ask.
    newer: Option<bool>,
    /// How many agents a restart would stop.
    sessions: usize,
}

pub fn run(cx: &Context, Args { channel }: Args) -> Done {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    let channel = channel.or_else(|| variable("GRID_UPDATE_CHANNEL")).unwrap_or_else(|| "alpha".into());
    let (feed, version) = (variable(FEED_VARIABLE), Version::parse(gridd::VERSION).expect("cargo has parsed it"));
    let latest = feed.as_deref().map(|feed| latest(feed, &channel)).transpose()?;
    let newer = latest.as_ref().map(|build| build.version.cmp_precedence(&version).is_gt());
    let checked = Checked { version, feed, channel, latest, newer, sessions: running_sessions(cx)? };
    let Checked { version, channel, latest, sessions, .. } = &checked;
    cx.answer(&checked, |text| match latest {
        None => _ = text.line(format!("no update feed is set, so nothing was checked; name one in {FEED_VARIABLE}")),
        Some(build) if newer == Some(true) => {
            text.line(format!("grid {} is on the {channel} channel, and this is {version}", build.version));
            build.url.iter().for_each(|url| _ = text.labelled("download", url));
            text.labelled(
                "next",
                format!("install it, then grid restart, which would stop {}", counted(*sessions, "session")),
            );
        }
        Some(_) => _ = text.line(format!("grid {version} is up to date on the {channel} channel")),
    })
}

fn latest(feed: &str, channel: &str) -> Result<Build, Refusal> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Refusal::failure(format!("the update feed {feed} cannot be read: {cause}"), format!("check {FEED_VARIABLE}"))
    };
    let text = if feed.starts_with("http://") || feed.starts_with("https://") {
        let reply = grid_git::web_agent(feed).get(feed).call().map_err(|error| unreadable(&error))?;
        if !reply.status().is_success() {
            return Err(unreadable(&reply.status()));
        }
        std::io::read_to_string(reply.into_body().into_reader().take(FEED_CAP_BYTES))
            .map_err(|error| unreadable(&error))?
    } else {
        read_named(feed.strip_prefix("file://").unwrap_or(feed).as_ref()).map_err(|error| unreadable(&error.message))?
    };
    let Feed { mut channels } =
        serde_json::from_str(&grid_core::text::clean(&text)).map_err(|error| unreadable(&error))?;
    channels.remove(channel).ok_or_else(|| {
        let names = Vec::from_iter(channels.into_keys()).join(", ");
        Refusal::not_found(
            format!("the update feed has no channel {channel}"),
            format!("pass --channel with one of: {names}"),
        )
    })
}

fn running_sessions(cx: &Context) -> Result<usize, Refusal> {
    if cx.daemon()?.is_none() {
        return Ok(0);
    }
    let open = ListCards { stage: None, project: None, open: true, needs_me: false };
    let sessions = cx.call(&open)?.cards.into_iter().filter_map(|card| card.session);
    Ok(sessions.filter(|session| session.status == SessionStatus::Running).count())
}
