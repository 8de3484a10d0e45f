//! What a sandbox hides and lets be written in the home folder. Each path is from there.

use grid_core::Runtime;

/// Keys, credentials, shell files that often export some, and browsers, which hold the board's token.
#[rustfmt::skip]
pub const SECRETS: &[&str] = &[
    ".grid", ".grid-runner", ".ssh", ".gnupg", ".git-credentials", ".git-credential-cache", ".cache/git", ".netrc", ".pypirc", ".aws",
    ".azure", ".kube", ".docker", ".password-store", ".vault-token", ".env", ".envrc", ".config/gh", ".config/glab-cli", ".config/hub",
    ".config/git/credentials", ".config/gcloud", ".config/op", ".config/fish", ".local/share/keyrings", ".bashrc", ".bash_profile",
    ".profile", ".zshrc", ".zshenv", ".zprofile", ".bash_history", ".zsh_history", ".Xauthority", ".mozilla", ".config/mozilla",
    ".config/chromium", ".config/google-chrome", ".config/BraveSoftware", ".config/microsoft-edge", "snap", ".var", ".claude.json",
];
pub const CARGO_SECRETS: [&str; 2] = ["credentials.toml", "credentials"];

/// One that ends in `/` is made if the folder above it is there.
#[rustfmt::skip]
pub const CACHES: &[&str] = &[
    ".cache/", ".npm/", ".local/share/pnpm/store/", ".pnpm-store", ".yarn/berry/cache/", ".bun/install/cache/", "go/pkg/",
    ".m2/repository/", ".gradle/caches/", ".gradle/wrapper/",
];
pub const CARGO_CACHES: [&str; 5] = ["registry/", "git/", ".package-cache", ".package-cache-mutate", ".global-cache"];

/// An agent's own folder. It keeps what it writes under `kept`, can only read its [`SETTINGS`], and sees nothing else there.
pub struct State {
    pub runtime: Runtime,
    pub folder: &'static str,
    /// Names another folder in its place.
    pub variable: &'static str,
    pub kept: &'static [&'static str],
}

#[rustfmt::skip]
pub const STATES: [State; 6] = [
    State { runtime: Runtime::Claude, folder: ".claude", variable: "CLAUDE_CONFIG_DIR", kept: &["projects/", "tasks/", ".credentials.json"] },
    State { runtime: Runtime::Codex, folder: ".codex", variable: "CODEX_HOME", kept: &["sessions/", "auth.json"] },
    State { runtime: Runtime::Gemini, folder: ".gemini", variable: "", kept: &["tmp/", "oauth_creds.json", "projects.json"] },
    State { runtime: Runtime::Qwen, folder: ".qwen", variable: "", kept: &["tmp/", "projects/", "oauth_creds.json"] },
    State { runtime: Runtime::Copilot, folder: ".copilot", variable: "COPILOT_HOME", kept: &["session-state/"] },
    State { runtime: Runtime::Opencode, folder: ".local/share/opencode", variable: "", kept: &["./"] },
];

#[rustfmt::skip]
pub const SETTINGS: &[&str] = &[
    "settings.json", "config.toml", "config.json", "mcp-config.json", ".claude.json", ".env", "hooks", "hooks.json", "rules", "skills",
    "agents", "commands", "plugins", "extensions", "local", "packages", "CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md",
];
