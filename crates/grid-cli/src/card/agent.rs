//! `grid card message`, `interrupt`, `restart`, `window` and `transcript`

use std::{io::IsTerminal, os::unix::process::CommandExt, process::Command};

use grid_api::{CardReply, FindWindow, ReadTranscript, TranscriptPage};
use grid_core::{CardRef, Refusal};

use super::{OneCard, add_what_follows};
use crate::{
    context::Context,
    output::{Done, PLAIN, Text, reader_stays},
};

#[derive(clap::Args)]
pub struct Message {
    #[command(flatten)]
    pub which: OneCard,
    /// What to say
    #[arg(required = true)]
    pub text: Vec<String>,
}

#[derive(clap::Args)]
pub struct Transcript {
    #[command(flatten)]
    which: OneCard,
    /// Which of the card's sessions, from 1 [default: the latest]
    #[arg(long, value_name = "N")]
    session: Option<u32>,
    /// Start at this byte, and print to the end; with --json, one page [default: the last 64 KiB]
    #[arg(long, value_name = "BYTE")]
    from: Option<u64>,
    /// Keep printing until the agent's turn is over
    #[arg(long, conflicts_with = "json")]
    follow: bool,
}

pub fn answer(cx: &Context, reply: &CardReply, did: &str) -> Done {
    let session =
        reply.card.session.as_ref().map_or("no session".into(), |open| format!("{} {}", open.role, open.status));
    cx.answer(reply, |text| {
        text.line(format!("{} {did} · {session}", reply.card.slug));
        add_what_follows(text, reply);
    })
}

/// Without a terminal to attach, it prints the command.
pub fn window(cx: &Context, card: CardRef) -> Done {
    let window = cx.call(&FindWindow { card })?;
    match window.argv.split_first().filter(|_| !cx.output.json && std::io::stdout().is_terminal()) {
        Some((program, args)) => {
            // Grid's windows have a server of their own, so this may run inside the user's tmux.
            let error = Command::new(program).args(args).env_remove("TMUX").exec();
            Err(Refusal::failure(format!("{program} could not start: {error}"), "grid doctor"))
        }
        None => cx.answer(&window, |text| _ = text.line(window.argv.join(" "))),
    }
}

pub fn transcript(cx: &Context, Transcript { which: OneCard { card }, session, from, follow }: Transcript) -> Done {
    let read = |card: &CardRef, session, from| -> Result<_, Refusal> {
        cx.call(&ReadTranscript { card: card.clone(), session, from })
    };
    let mut reply = read(&card, session, from)?;
    if cx.output.json {
        return cx.answer(&reply, |_| {});
    }
    if from.is_none() && reply.page.from > 0 {
        Text::default()
            .labelled("note", format!("{} earlier bytes are left out; --from 0 prints all", reply.page.from))
            .print_aside();
    }
    loop {
        let TranscriptPage { page, number, live, .. } = reply;
        Text::default().add(PLAIN, &page.text).print();
        let is_behind = page.next < page.size && !page.text.is_empty();
        if !(is_behind || (follow && live)) || !reader_stays(!is_behind) {
            return Ok(());
        }
        reply = read(&card, Some(number), Some(page.next))?;
    }
}
