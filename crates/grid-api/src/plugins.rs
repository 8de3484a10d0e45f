//! Requests about plugins and their publishers' keys, and their replies.

use std::path::PathBuf;

use grid_core::{
    Millis, Refusal,
    gate::{GateRun, Transition},
    plugin::{Fingerprint, Summary},
};
use serde_json::Value;

pub use grid_core::plugin::Trust;

use crate::wire;

wire! { requests:
    /// The gates, with their settings for the workspace or for one project.
    #[derive(Default)]
    pub struct ListPlugins {
        pub project: Option<String>,
    }

    /// What a `.gridplugin` file or a plugin's folder holds. None of it is run.
    pub struct InspectPlugin {
        /// Absolute.
        pub path: PathBuf,
    }

    /// Installs or upgrades a plugin. A file is verified and copied, and a folder is pinned by its digest.
    pub struct InstallPlugin {
        /// Absolute.
        pub path: PathBuf,
        /// Leave the folder unpinned, and reload it when it changes.
        #[serde(default)]
        pub dev: bool,
        /// The digest that the owner accepts, for a file that no trusted key has signed or an upgrade that asks for more.
        pub accept: Option<String>,
        /// Enable a new plugin for this project alone.
        pub project: Option<String>,
    }

    /// Uninstalls a plugin. Its own folder is not touched.
    pub struct RemovePlugin {
        pub name: String,
    }

    /// Turns a plugin on or off for one project, or for all.
    pub struct EnablePlugin {
        pub name: String,
        pub enabled: bool,
        pub project: Option<String>,
    }

    /// Sets one of a plugin's settings. With no value, it inherits again.
    pub struct SetPluginSetting {
        pub name: String,
        pub key: String,
        /// Text as it is, a list as JSON or one item to a line, and anything else as JSON.
        pub value: Option<String>,
        pub project: Option<String>,
    }

    /// One page of a plugin's calls, with what it logged.
    pub struct ReadPluginLog {
        pub name: String,
        /// The byte to start at. The last page unless given.
        pub from: Option<u64>,
    }

    /// Up to 50 of the last 10,000 moves that were put to the gates, oldest first.
    pub struct ListMoves {
        /// The id of the last one of the page before.
        #[serde(default)]
        pub after: i64,
    }

    /// The publishers' keys that the workspace believes, and those that it has revoked.
    pub struct ListKeys {}

    /// Believes a publisher's key, or with `revoke` stops every plugin that it signed.
    pub struct TrustKey {
        pub fingerprint: Fingerprint,
        #[serde(default)]
        pub revoke: bool,
    }
}

wire! { replies:
    pub struct PluginList {
        pub plugins: Vec<PluginView>,
    }

    pub struct PluginReply {
        pub plugin: PluginView,
    }

    pub struct PluginView {
        #[serde(flatten)]
        pub package: Summary,
        pub trust: Trust,
        pub signature_holds: bool,
        /// Its folder, or Grid's copy of its file.
        pub path: Option<PathBuf>,
        /// Why it cannot run. Its gate blocks meanwhile.
        pub fault: Option<Refusal>,
        /// For the project that was named, or else for the workspace.
        pub enabled: bool,
        /// With no project named, those for which the opposite holds.
        pub except: Vec<String>,
        /// Those in force, defaults included.
        pub settings: Value,
        /// The keys that are set at this level.
        pub chosen: Vec<String>,
    }

    pub struct Inspected {
        #[serde(flatten)]
        pub package: Summary,
        /// Each file's name and size.
        pub files: Vec<(String, usize)>,
        /// Why installing it would be refused, or would need a yes.
        pub objection: Option<Refusal>,
    }

    pub struct MoveList {
        pub moves: Vec<PastMove>,
    }

    pub struct PastMove {
        pub id: i64,
        pub at: Millis,
        pub transition: Transition,
        /// What the plugins of that time answered.
        pub runs: Vec<GateRun>,
    }

    pub struct KeyList {
        pub trusted: Vec<Fingerprint>,
        pub revoked: Vec<Fingerprint>,
    }
}
