//! What a process may see of the daemon's environment. It is built from a list, so a secret is passed only by choice.

use std::{collections::BTreeMap, ffi::OsString};

pub const TOKEN_VARIABLE: &str = "GRID_TOKEN";

/// A name ending in `*` stands for every name that starts with it.
#[rustfmt::skip]
const ORDINARY: &[&str] = &[
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "TMPDIR", "LANG", "LANGUAGE", "LC_*", "XDG_*",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
    "SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
    "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "GOPATH", "GOROOT", "JAVA_HOME", "NVM_DIR", "VOLTA_HOME",
    "PNPM_HOME", "PYENV_ROOT", "RBENV_ROOT", "GEM_HOME", "GEM_PATH", "ASDF_DIR", "ASDF_DATA_DIR", "SDKROOT",
    "DEVELOPER_DIR", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH",
    "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "EMAIL", "GIT_EXEC_PATH",
    "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
];

#[derive(Clone, Debug)]
pub struct Environment(pub BTreeMap<OsString, OsString>);

impl Environment {
    /// Enough to build and test, and no credentials.
    pub fn ordinary() -> Self {
        // A `grid` that sees this variable never falls back to the owner's token.
        Self(BTreeMap::new()).passing(ORDINARY).with(TOKEN_VARIABLE, "none")
    }

    /// Adds those of the daemon's variables that are named.
    pub fn passing(mut self, names: &[impl AsRef<str>]) -> Self {
        for (name, value) in
            std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(|name| is_named(names, name)))
        {
            self.0.entry(name).or_insert(value);
        }
        self
    }

    /// Without what only describes this machine.
    pub(crate) fn portable(mut self) -> Self {
        let own = Self::ordinary().passing(&["CLAUDE_CONFIG_DIR", "CODEX_HOME"]);
        self.0.retain(|name, value| own.0.get(name) != Some(value));
        self
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.0.insert(name.into(), value.into());
        self
    }
}

pub(crate) fn is_named(names: &[impl AsRef<str>], variable: &str) -> bool {
    names
        .iter()
        .map(AsRef::as_ref)
        .any(|name| name.strip_suffix('*').map_or(variable == name, |prefix| variable.starts_with(prefix)))
}
