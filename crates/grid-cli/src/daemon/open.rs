//! `grid open`

use grid_api::{DaemonFile, LinkToBoard, SignOutBrowsers};
use grid_core::Refusal;

use super::ensure_running;
use crate::{
    context::Context,
    output::{Done, Text},
};

#[derive(clap::Args)]
pub struct Open {
    /// Print the link, and open no browser. It works once, for 15 minutes
    #[arg(long)]
    print: bool,
    /// Sign every browser out instead
    #[arg(long, conflicts_with = "print")]
    sign_out: bool,
}

pub(super) fn link(cx: &Context, daemon: &DaemonFile) -> Result<String, Refusal> {
    Ok(format!("{}{}", daemon.url, cx.client(daemon)?.call(&LinkToBoard {})?.path))
}

pub fn open(cx: &Context, Open { print, sign_out }: Open) -> Done {
    let daemon = ensure_running(cx)?;
    if sign_out {
        return cx.call(&SignOutBrowsers {}).map(|_| Text::from("every browser is signed out").print());
    }
    let link = link(cx, &daemon)?;
    // An opener cannot say whether a browser came up, so the link is printed either way.
    Text::from(link.as_str()).print();
    if !print && let Err(error) = open::that_detached(&link) {
        Text::default()
            .labelled("note", format!("no browser could be opened ({error}), so open that link yourself"))
            .print_aside();
    }
    Ok(())
}
