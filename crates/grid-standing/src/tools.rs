//! An agent's tools, each kind as an MCP server: Grid's own, its Python modules, its executables, and those that it names.

use std::{
    collections::BTreeMap,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use grid_core::{
    Refusal,
    network::definition::{AgentFile, McpServer, ToolFile, Transport},
};
use serde_json::{Map, Value, json};

use crate::{
    Address, Agent, Definition,
    folders::{Source, listed},
};

/// With this, `grid mcp serve` signs as the agent whose key's file it names.
pub const KEY_VARIABLE: &str = "GRID_AGENT_KEY";
/// What Grid's server must keep out of whatever the agent sends, as JSON.
pub const SECRETS_VARIABLE: &str = "GRID_AGENT_SECRETS";
/// The delivery that the session is working on.
pub const CAUSE_VARIABLE: &str = "GRID_CAUSE";
const OWN_SERVERS: [&str; 3] = ["grid", "tools", "programs"];
const DECLARATIONS: [&str; 3] = ["yaml", "yml", "json"];

/// A program with a declaration beside it. It reads its input as JSON, and prints its result.
pub struct Executable {
    pub name: String,
    pub path: PathBuf,
    pub declared: ToolFile,
}

impl Executable {
    /// None if nothing is declared for this file.
    pub fn at(path: &Path) -> Result<Option<Self>, Refusal> {
        let declaration = DECLARATIONS.iter().map(|kind| path.with_extension(kind)).find(|other| other.is_file());
        let Some(declaration) = declaration.filter(|other| other != path && path.is_file()) else { return Ok(None) };
        if path.metadata().is_ok_and(|file| file.permissions().mode() & 0o111 == 0) {
            return Err(Refusal::contract(
                format!("{} has a declaration, and is not executable", path.display()),
                "chmod +x it",
            ));
        }
        let name = path.file_stem().unwrap_or_default().display().to_string();
        Ok(Some(Self { name, path: path.into(), declared: Source::read(declaration)?.parse()? }))
    }
}

#[derive(Default)]
pub struct Tools {
    executables: Vec<PathBuf>,
    modules: Vec<PathBuf>,
    python: PathBuf,
}

impl Tools {
    pub fn find(definition: &Definition, file: &AgentFile) -> Result<Self, Refusal> {
        for (name, server) in file.mcp_servers.iter().flatten() {
            let cause = match server {
                _ if OWN_SERVERS.contains(&name.as_str()) => "that name is Grid's own",
                McpServer { command: Some(_), url: None, transport: None | Some(Transport::Stdio), .. } => continue,
                McpServer { command: None, url: Some(_), transport, .. } if *transport != Some(Transport::Stdio) => {
                    continue;
                }
                _ => "it needs a command, or else a url",
            };
            return Err(definition.mistake("mcp_servers", &format!("{name}:"), &format!("{name}: {cause}")));
        }
        let project = definition.project.as_ref();
        let environments = [&definition.folder].into_iter().chain(project.map(|project| &project.folder));
        let python = environments.map(|folder| folder.join(".venv/bin/python")).find(|python| python.exists());
        let mut tools = Self { python: python.unwrap_or("python3".into()), ..Self::default() };
        for path in listed(&definition.folder.join("tools")) {
            tools.add(path)?;
        }
        let shared = project.map(|project| listed(&project.place(&project.file.tools, "tools"))).unwrap_or_default();
        for name in file.tools.iter().flatten() {
            let named = shared.iter().filter(|path| path.ends_with(name) || path.with_extension("").ends_with(name));
            if !named.map(|path| tools.add(path.clone())).collect::<Result<Vec<_>, _>>()?.contains(&true) {
                return Err(definition.mistake("tools", name, &format!("the project has no tool {name}")));
            }
        }
        Ok(tools)
    }

    /// Returns whether it is a tool.
    fn add(&mut self, path: PathBuf) -> Result<bool, Refusal> {
        let is_private = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"));
        let is_module = path.extension().is_some_and(|kind| kind == "py") || path.join("__init__.py").is_file();
        match Executable::at(&path)? {
            Some(_) => self.executables.push(path),
            None if is_module && !is_private => self.modules.push(path),
            None => return Ok(false),
        }
        Ok(true)
    }

    pub fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.executables.iter().chain(&self.modules).map(|path| path.with_file_name(""))
    }

    /// The command that serves its Python modules, if it has any. With no input it only imports them.
    pub fn python_command(&self) -> Option<Vec<String>> {
        let start =
            [self.python.display().to_string(), "-B".into(), "-c".into(), include_str!("python_tools.py").into()];
        (!self.modules.is_empty())
            .then(|| start.into_iter().chain(self.modules.iter().map(|path| path.display().to_string())).collect())
    }
}

impl Agent {
    /// What Claude Code's `--mcp-config` takes. Only these servers get `.env`, so the agent's own shell does not.
    pub(crate) fn servers(&self, grid: &Path, address: &Address, cause: i64) -> Value {
        let (grid, mut servers) = (grid.display().to_string(), self.file.mcp_servers.clone().unwrap_or_default());
        let stdio = |argv: Vec<String>, env: BTreeMap<String, String>| McpServer {
            command: Some(argv[0].clone()),
            args: Some(argv[1..].into()),
            env: Some(env),
            ..McpServer::default()
        };
        let key = (KEY_VARIABLE, self.workspace.key().display().to_string());
        let own =
            [key, (SECRETS_VARIABLE, json!(self.variables.secrets).to_string()), (CAUSE_VARIABLE, cause.to_string())]
                .into_iter()
                .chain(address.variables())
                .map(|(name, value)| (name.into(), value));
        let [own_name, modules, executables] = OWN_SERVERS.map(String::from);
        servers.insert(own_name, stdio(vec![grid.clone(), "mcp".into(), "serve".into()], own.collect()));
        servers.extend(self.tools.python_command().map(|argv| (modules, stdio(argv, self.variables.dotenv.clone()))));
        if !self.tools.executables.is_empty() {
            let paths = self.tools.executables.iter().map(|path| path.display().to_string());
            let argv = [grid, "mcp".into(), "programs".into()].into_iter().chain(paths).collect();
            servers.insert(executables, stdio(argv, self.variables.dotenv.clone()));
        }
        let entry = |(name, mut server): (String, McpServer)| {
            server.transport.get_or_insert(if server.url.is_some() { Transport::Http } else { Transport::Stdio });
            let mut fields: Map<_, _> = serde_json::from_value(json!(server)).unwrap_or_default();
            fields.retain(|_, field| !field.is_null());
            fields.insert("alwaysLoad".into(), true.into());
            (name, fields.into())
        };
        json!({ "mcpServers": Map::from_iter(servers.into_iter().map(entry)) })
    }
}
