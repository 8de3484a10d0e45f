//! The runtimes that speak the Agent Client Protocol. The process lives for one turn, and the next turn resumes it.

mod presets;
mod requests;
mod session;
mod updates;

use std::{
    io,
    sync::{Arc, Mutex},
};

use agent_client_protocol::{
    Agent, ByteStreams, Client, on_receive_notification, on_receive_request,
    v1::{
        ConnectionTo,
        schema::{CreateElicitationRequest, RequestPermissionRequest, SessionNotification},
    },
};
use grid_core::TurnEnd;
use tokio::process::{ChildStdin, ChildStdout};
use tokio_util::compat::{TokioAsyncReadCompatExt, TokioAsyncWriteCompatExt};

use crate::{Launch, Launcher, Line, Program, Runtime, Turn, pipes::Piped, runtime::failed};
use updates::{Follower, Shared};

pub struct Acp {
    pub runtime: grid_core::Runtime,
    /// The shell command that starts an agent which has no preset.
    pub command: String,
}

impl Runtime for Acp {
    async fn run(&self, launcher: &Launcher, turn: Turn, line: Line) -> TurnEnd {
        let program = Program::of(self.runtime);
        let name = program.map_or("its agent", |program| program.name);
        let run = async {
            let own = || Ok(Launch::shell(&self.command, &turn.worktrees[0], turn.env.clone()));
            let launch = program.map_or_else(own, |program| presets::launch(self.runtime, program, &turn))?;
            let (process, stdin, stdout) = Piped::start(launcher, &launch, &turn)?;
            process.finish(name, self.converse(&turn, line, stdin, stdout).await).await
        };
        run.await.unwrap_or_else(|error| failed(format!("{name} could not run: {error}")))
    }
}

impl Acp {
    /// Returns none if the process went quiet, or the turn was stopped, before its end.
    async fn converse(
        &self,
        turn: &Turn,
        mut line: Line,
        stdin: ChildStdin,
        stdout: ChildStdout,
    ) -> io::Result<Option<TurnEnd>> {
        let follower = Shared(Arc::new(Mutex::new(Follower::new(turn, &line.reports, self.runtime)?)));
        let (updated, asked, reports, inquiries, folders) =
            (follower.clone(), follower.clone(), line.reports.clone(), line.reports.clone(), turn.folders());
        let client = Client
            .v1()
            .on_receive_notification(
                async move |notice: SessionNotification, _| {
                    updated.lock().take(notice).map_err(agent_client_protocol::Error::into_internal_error)
                },
                on_receive_notification!(),
            )
            // A handler that waited for the owner would hold up every later message.
            .on_receive_request(
                async move |request: RequestPermissionRequest, responder, connection| {
                    let (calls, follower) = (asked.lock().calls(request.tool_call), asked.clone());
                    let (reports, folders) = (reports.clone(), folders.clone());
                    connection.spawn(async move {
                        let denial = requests::denial(calls, &folders, &reports).await;
                        let response = requests::choose(&request.options, denial.is_none());
                        follower.lock().denial = denial;
                        responder.respond(response)
                    })
                },
                on_receive_request!(),
            )
            .on_receive_request(
                async move |request: CreateElicitationRequest, responder, connection| {
                    let reports = inquiries.clone();
                    connection.spawn(async move { responder.respond(requests::inquire(request, &reports).await) })
                },
                on_receive_request!(),
            );
        let pipes = ByteStreams::new(stdin.compat_write(), stdout.compat());
        let held = client
            .connect_with(pipes, async |agent: ConnectionTo<Agent>| {
                Ok(session::hold(&agent, turn, &mut line, &follower).await)
            })
            .await;
        follower.lock().finish()?;
        Ok(held.ok().flatten())
    }
}
