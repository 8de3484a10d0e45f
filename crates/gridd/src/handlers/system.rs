//! Requests about the daemon itself.

use std::sync::Arc;

use grid_api::*;
use grid_core::{Actor, Refusal};
use grid_store::DEMO_PROJECT;

use super::Handle;
use crate::daemon::Daemon;

impl Handle for WriteDemo {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<DemoWritten, Refusal> {
        actor.must_manage("write the demo")?;
        let cards = daemon.write(move |txn| txn.write_demo(self.force)).await?;
        Ok(DemoWritten { project: DEMO_PROJECT.into(), cards, workspace: daemon.store.layout.root.clone() })
    }
}

impl Handle for LinkToBoard {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<BoardLink, Refusal> {
        if *actor != Actor::Owner {
            let fix = "ask the owner to run grid open in their own terminal";
            return Err(Refusal::contract("only the owner can get a link to the board", fix));
        }
        // A browser sends no fragment to any server, so the code is in no log or Referer.
        Ok(BoardLink { path: format!("/#code={}", daemon.browsers.invite()) })
    }
}

impl Handle for SignOutBrowsers {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("sign browsers out")?;
        daemon.browsers.sign_out().map(|()| Done {})
    }
}

impl Handle for Shutdown {
    async fn handle(self, daemon: &Arc<Daemon>, actor: &Actor) -> Result<Done, Refusal> {
        actor.must_manage("stop the daemon")?;
        daemon.stopping.send_replace(true);
        Ok(Done {})
    }
}
