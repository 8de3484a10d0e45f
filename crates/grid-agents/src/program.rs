//! The agents' own programs: how each is started, and what it needs in order to sign in.

use std::ffi::OsString;

use grid_core::Runtime;

use crate::Environment;

#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    pub(crate) args: &'static [&'static str],
    /// The version that the conformance tests pass with. Only a preset has none.
    pub tested: Option<&'static str>,
    pub sign_in: SignIn,
    /// What it is given of the daemon's environment.
    variables: &'static [&'static str],
    fixed: &'static [(&'static str, &'static str)],
}

/// How to tell whether an agent is signed in.
#[derive(Clone, Copy)]
pub enum SignIn {
    /// With these arguments it exits 0 if so.
    Asked(&'static [&'static str]),
    /// It is if one of these variables is set, or this file is in the user's home. It may be anyway.
    Seen(&'static [&'static str], &'static str),
}

#[rustfmt::skip]
const CLAUDE: &[&str] = &[
    "ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_*", "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_DISABLE_*", "CLAUDE_CODE_MAX_*", "CLAUDE_CODE_CLIENT_*", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
];
/// Each cloud's credentials, passed only when Claude Code is set to use that cloud.
const CLOUDS: [(&str, &[&str]); 2] = [
    ("CLAUDE_CODE_USE_BEDROCK", &["AWS_*"]),
    ("CLAUDE_CODE_USE_VERTEX", &["CLOUD_ML_REGION", "GOOGLE_APPLICATION_CREDENTIALS", "VERTEX_REGION_*"]),
];

impl Program {
    pub const CLAUDE: Self = Self {
        name: "claude",
        args: &[],
        tested: Some("2.1.361"),
        sign_in: SignIn::Asked(&["auth", "status"]),
        variables: CLAUDE,
        // Grid learns that a turn is over from its end, so nothing may be left to wake it later.
        fixed: &[("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"), ("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "1")],
    };
    pub const CODEX: Self = Self {
        name: "codex",
        args: &["app-server"],
        tested: Some("0.182.0"),
        sign_in: SignIn::Asked(&["login", "status"]),
        variables: &["CODEX_HOME", "CODEX_CA_CERTIFICATE", "OPENAI_*"],
        fixed: &[],
    };

    /// None for a runtime whose program is the user's to name.
    pub fn of(runtime: Runtime) -> Option<Self> {
        let preset = |args, variables, sign_in| Self {
            name: runtime.as_str(),
            args,
            tested: None,
            sign_in,
            variables,
            fixed: &[],
        };
        Some(match runtime {
            Runtime::Claude | Runtime::Tmux => Self::CLAUDE,
            Runtime::Codex => Self::CODEX,
            Runtime::Gemini => preset(
                &["--acp"],
                &["GEMINI_*", "GOOGLE_API_KEY", "GOOGLE_CLOUD_*", "GOOGLE_GENAI_*", "GOOGLE_GEMINI_BASE_URL"],
                SignIn::Seen(&["GEMINI_API_KEY", "GOOGLE_API_KEY"], ".gemini/oauth_creds.json"),
            ),
            Runtime::Copilot => preset(&["--acp"], &["COPILOT_*"], SignIn::Seen(&["COPILOT_GITHUB_TOKEN"], "")),
            Runtime::Opencode => Self {
                // It would otherwise ask about nothing, and follow the worktree's own settings. It never passes on what a
                // subagent asks, so one would wait for ever.
                fixed: &[
                    ("OPENCODE_PERMISSION", r#"{"edit":"ask","bash":"ask","webfetch":"ask","task":"deny"}"#),
                    ("OPENCODE_DISABLE_PROJECT_CONFIG", "1"),
                    ("OPENCODE_CONFIG_CONTENT", r#"{"experimental":{"continue_loop_on_deny":true}}"#),
                ],
                ..preset(&["acp"], &["OPENCODE_*"], SignIn::Seen(&[], ".local/share/opencode/auth.json"))
            },
            Runtime::Qwen => preset(
                &["--acp"],
                &["QWEN_*", "DASHSCOPE_*", "OPENAI_*"],
                SignIn::Seen(&["DASHSCOPE_API_KEY"], ".qwen/oauth_creds.json"),
            ),
            Runtime::Acp | Runtime::Command | Runtime::Manual => return None,
        })
    }

    pub(crate) fn argv(&self) -> Vec<OsString> {
        [self.name].iter().chain(self.args).map(Into::into).collect()
    }

    /// Whether it is given this variable.
    pub fn takes(&self, variable: &str) -> bool {
        crate::environment::is_named(self.variables, variable)
    }

    /// Adds what it needs to sign in and reach its model.
    pub fn env(&self, env: Environment) -> Environment {
        let env = self.fixed.iter().fold(env.passing(self.variables), |env, (name, value)| env.with(name, value));
        let clouds: Vec<_> = CLOUDS.iter().filter(|(switch, _)| env.0.contains_key(&OsString::from(switch))).collect();
        clouds.into_iter().fold(env, |env, (_, names)| env.passing(names))
    }
}
