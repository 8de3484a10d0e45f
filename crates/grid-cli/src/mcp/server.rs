//! The MCP server. It keeps no state, so it outlasts any restart of the daemon.

use std::sync::Arc;

use grid_core::Refusal;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};

use super::NAME;
use crate::{context::block_on, output::Done};

pub struct Tool {
    pub about: rmcp::model::Tool,
    pub call: Arc<dyn Fn(JsonObject) -> Result<String, Refusal> + Send + Sync>,
}

struct Server {
    instructions: &'static str,
    tools: Vec<Tool>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(NAME, gridd::VERSION))
            .with_instructions(self.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|tool| tool.about.clone()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.tools.iter().find(|tool| tool.about.name == request.name);
        let tool = tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool {}", request.name), None))?;
        let call = tool.call.clone();
        let answer = tokio::task::spawn_blocking(move || call(request.arguments.unwrap_or_default())).await;
        Ok(match answer.map_err(|error| ErrorData::internal_error(error.to_string(), None))? {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(reply)]),
            Err(Refusal { message, fix, .. }) => {
                CallToolResult::error(vec![ContentBlock::text(format!("error: {message}\nfix: {fix}"))])
            }
        }
        .into())
    }
}

pub fn serve(instructions: &'static str, tools: Vec<Tool>) -> Done {
    let failed = |cause: String| {
        Refusal::failure(
            format!("the MCP server stopped: {cause}"),
            "start it from an MCP client; see grid mcp install --help",
        )
    };
    block_on(async {
        let running = Server { instructions, tools }
            .serve(rmcp::transport::stdio())
            .await
            .map_err(|error| failed(error.to_string()))?;
        running.waiting().await.map(drop).map_err(|error| failed(error.to_string()))
    })?
}
