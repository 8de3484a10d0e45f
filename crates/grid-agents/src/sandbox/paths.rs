//! What a sandbox shows, hides and lets be written in the home folder. Each path is from there.

use grid_core::Runtime;

#[rustfmt::skip]
pub const TOOLCHAINS: &[&str] = &[
    ".cargo", ".rustup", ".nvm", ".volta", ".fnm", ".bun", ".deno", ".yarn", ".node", ".pyenv", ".conda", ".rye", ".virtualenvs", ".rbenv",
    ".rvm", ".gem", ".asdf", ".tool-versions", ".sdkman", ".jdks", ".dotnet", ".ghcup", ".opam", ".nix-profile", ".agents", ".opencode", "go", "sdk",
    ".local/bin", ".local/lib", ".local/include", ".local/pipx", ".local/state/nix", ".local/state/mise", ".local/share/mise", ".local/share/uv",
    ".local/share/pnpm", ".local/share/fnm", ".local/share/pipx", ".local/share/virtualenvs", ".local/share/gem", ".local/share/claude",
    ".local/share/fonts", ".config/mise", ".config/go", ".config/git", ".config/opencode", ".mise.toml", "mise.toml", ".asdfrc",
    ".python-version", ".nvmrc",
];

/// What may stand beside the `bin` of any other.
#[rustfmt::skip]
pub const INSTALLED: [&str; 12] = ["bin", "lib", "lib64", "libexec", "include", "share", "conf", "ssl", "pkg", "envs", "conda-meta", "pyvenv.cfg"];

/// These are shown less their credentials.
#[rustfmt::skip]
pub const TOOL_SETTINGS: &[&str] = &[
    ".npmrc", ".config/pnpm/rc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml", ".pip/pip.conf", ".config/pip/pip.conf",
    ".config/uv/uv.toml", ".condarc", ".m2/settings.xml", ".gradle/gradle.properties",
];
pub const SAFE_COPIES: &str = ".local/state/grid/sandbox";

/// These stay hidden even where `PATH` or a variable leads into them, or they are links to somewhere that is shown.
#[rustfmt::skip]
pub const SECRETS: &[&str] = &[
    ".grid", ".grid-runner", ".ssh", ".gnupg", ".git-credentials", ".netrc", ".pypirc", ".aws", ".azure", ".kube", ".docker", ".password-store",
    ".config/gcloud", ".gem/credentials", ".cache/git", ".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".claude.json", "snap",
    ".bashrc", ".bash_profile", ".profile", ".zshrc", ".zshenv", ".zprofile", ".config/fish", ".local/share/keyrings",
    // OpenCode writes this as it starts, which it can if the file is left out.
    ".config/opencode/.gitignore",
];
pub const CARGO_SECRETS: [&str; 2] = ["credentials.toml", "credentials"];

/// One that ends in `/` is made if the folder above it is there.
#[rustfmt::skip]
pub const CACHES: &[&str] = &[
    ".cache/", ".npm/", ".local/share/pnpm/store/", ".pnpm-store", ".yarn/berry/cache/", ".bun/install/cache/", "go/pkg/",
    ".m2/repository/", ".gradle/caches/", ".gradle/wrapper/",
];
pub const CARGO_CACHES: [&str; 5] = ["registry/", "git/", ".package-cache", ".package-cache-mutate", ".global-cache"];

/// An agent's own folder. It keeps what it writes under `kept`, can only read its [`AGENT_SETTINGS`], and sees nothing else there.
pub struct State {
    pub runtime: Runtime,
    pub folder: &'static str,
    /// Names another folder in its place.
    pub variable: &'static str,
    pub kept: &'static [&'static str],
}

#[rustfmt::skip]
pub const STATES: [State; 6] = [
    State { runtime: Runtime::Claude, folder: ".claude", variable: "CLAUDE_CONFIG_DIR", kept: &["tasks/", ".credentials.json"] },
    State { runtime: Runtime::Codex, folder: ".codex", variable: "CODEX_HOME", kept: &["sessions/", "auth.json"] },
    State { runtime: Runtime::Gemini, folder: ".gemini", variable: "", kept: &["tmp/", "oauth_creds.json", "projects.json"] },
    State { runtime: Runtime::Qwen, folder: ".qwen", variable: "", kept: &["tmp/", "projects/", "oauth_creds.json"] },
    State { runtime: Runtime::Copilot, folder: ".copilot", variable: "COPILOT_HOME", kept: &["session-state/"] },
    State { runtime: Runtime::Opencode, folder: ".local/share/opencode", variable: "", kept: &["./"] },
];

#[rustfmt::skip]
pub const AGENT_SETTINGS: &[&str] = &[
    "settings.json", "config.toml", "config.json", "mcp-config.json", ".claude.json", ".env", "hooks", "hooks.json", "rules", "skills",
    "agents", "commands", "plugins", "extensions", "local", "packages", "CLAUDE.md", "AGENTS.md", "GEMINI.md", "QWEN.md",
];
