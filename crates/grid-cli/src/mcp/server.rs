//! The MCP server. It keeps no state, so it outlasts any restart of the daemon.

use std::sync::Arc;

use grid_core::Refusal;
use gridd::Places;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
        PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use super::{
    NAME,
    tools::{self, Tool},
};
use crate::output::Done;

pub const INSTRUCTIONS: &str = "Grid's board. A card goes inbox, prepare, doing, review, and on. Move one to doing, work in its \
    worktree, then execution_finish with a note headed Needs your eyes, Assumptions, What changed, How to test. The owner \
    approves. `card` is a slug or number.";

struct Server {
    places: Arc<Places>,
    tools: Vec<Tool>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, gridd::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(Tool::describe).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|tool| tool.name() == request.name).copied();
        let tool = tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool {}", request.name), None))?;
        let places = self.places.clone();
        let answer =
            tokio::task::spawn_blocking(move || tool.call(&places, request.arguments.unwrap_or_default())).await;
        Ok(match answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(reply.to_string())]),
            Err(Refusal { message, fix, .. }) => {
                CallToolResult::error(vec![ContentBlock::text(format!("error: {message}\nfix: {fix}"))])
            }
        }
        .into())
    }
}

pub fn serve(places: Places) -> Done {
    let failed = |cause: String| {
        Refusal::failure(
            format!("the MCP server stopped: {cause}"),
            "start it from an MCP client; see grid mcp install --help",
        )
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| failed(error.to_string()))?;
    let server = Server { tools: tools::offered(&places), places: Arc::new(places) };
    let served = runtime.block_on(async {
        let running = server.serve(rmcp::transport::stdio()).await.map_err(|error| failed(error.to_string()))?;
        running.waiting().await.map(drop).map_err(|error| failed(error.to_string()))
    });
    // A call that is still waiting has nobody to answer.
    runtime.shutdown_background();
    served
}
