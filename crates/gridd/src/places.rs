//! What the environment says about where Grid lives.

use std::{
    env,
    path::{Path, PathBuf},
};

use grid_agents::Program;
use grid_api::Home;
use grid_core::{Refusal, Runtime, Settings};
use grid_store::Layout;

const DEFAULT_PORT: u16 = 6724;

#[derive(Clone, Debug)]
pub struct Places {
    pub home: Home,
    pub workspace: Layout,
    /// Whether `GRID_WORKSPACE` named the workspace.
    pub names_workspace: bool,
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

impl Places {
    pub fn from_env() -> Result<Self, Refusal> {
        let home = variable("GRID_HOME").or_else(Self::usual_home);
        let home = Self::real(&home.ok_or_else(|| Refusal::usage("HOME is not set", "set HOME or GRID_HOME"))?)?;
        let named = variable("GRID_WORKSPACE");
        let workspace = Self::real(named.as_ref().unwrap_or(&home.join("workspace")))?;
        Ok(Self { home: Home { root: home }, workspace: Layout { root: workspace }, names_workspace: named.is_some() })
    }

    pub fn usual_home() -> Option<PathBuf> {
        env::home_dir().map(|home| home.join(".grid"))
    }

    /// The absolute path with links resolved, as git and the file watcher will report it. It need not exist yet.
    pub fn real(path: &Path) -> Result<PathBuf, Refusal> {
        let path = std::path::absolute(path).map_err(|error| Refusal::file(path, error))?;
        let resolved = |above: &Path| {
            let rest = path.strip_prefix(above).ok()?;
            Some(above.canonicalize().ok()?.components().chain(rest.components()).collect::<PathBuf>())
        };
        let real = path.ancestors().find_map(resolved).unwrap_or_else(|| path.clone());
        match real.to_str() {
            Some(_) => Ok(real),
            None => Err(Refusal::usage(format!("{} is not a UTF-8 path", real.display()), "choose another folder")),
        }
    }

    pub fn port() -> Result<u16, Refusal> {
        let Some(text) = variable("GRID_PORT") else { return Ok(DEFAULT_PORT) };
        text.to_string_lossy().trim().parse().map_err(|_| {
            let message = format!("GRID_PORT is `{}`, which is not a port", text.display());
            Refusal::usage(message, "set it to a number up to 65535, or to 0 for any free port")
        })
    }
}

/// The settings in force where nobody has chosen any.
pub fn default_settings() -> Settings {
    let runtime = if which::which(Program::CLAUDE.name).is_ok() { Runtime::Claude } else { Runtime::Manual };
    Settings { runtime, ..Settings::default() }
}
