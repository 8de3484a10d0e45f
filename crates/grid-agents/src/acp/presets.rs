//! Starting an ACP agent, with what each preset needs beyond the protocol.

use std::{fs, io};

use grid_core::Runtime;

use crate::{Launch, Program, Turn};

/// Whether its model is chosen as it starts, because the protocol cannot choose it.
pub fn starts_with_model(runtime: Runtime) -> bool {
    matches!(runtime, Runtime::Gemini | Runtime::Copilot | Runtime::Qwen)
}

pub fn launch(runtime: Runtime, program: Program, turn: &Turn) -> io::Result<Launch> {
    let mut launch = Launch::new(program.argv(), &turn.worktrees[0], program.env(turn.env.clone()));
    let model = turn.choice.model.iter().filter(|_| starts_with_model(runtime));
    launch.argv.extend(model.map(|model| format!("--model={model}").into()));
    if let Some(effort) = turn.choice.effort.filter(|_| runtime == Runtime::Copilot) {
        launch.argv.push(format!("--reasoning-effort={}", effort.as_str().replace("max", "xhigh")).into());
    }
    if matches!(runtime, Runtime::Gemini | Runtime::Qwen) {
        launch.argv.extend(
            turn.folders().into_iter().skip(1).flat_map(|folder| ["--include-directories".into(), folder.into()]),
        );
    }
    if runtime == Runtime::Qwen {
        // The worktree's own settings could otherwise allow it anything.
        let settings = turn.transcript.with_file_name("qwen.json");
        fs::write(&settings, r#"{"tools":{"approvalMode":"default"},"permissions":{"ask":["Bash","Edit"]}}"#)?;
        launch.env = launch.env.with("QWEN_CODE_SYSTEM_SETTINGS_PATH", settings);
    }
    Ok(launch)
}
