//! Telling the owner that a card needs them. The text is only ever an argument or a variable.

use std::time::Duration;

use grid_agents::{Environment, Launch};
use grid_core::{
    Card, Slug,
    text::{cut, one_line},
};

use crate::daemon::Daemon;

const TIMEOUT: Duration = Duration::from_secs(30);
const MESSAGE_CAP_BYTES: usize = 300;

fn on_desktop(title: &str, message: &str) -> Vec<String> {
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        return ["osascript", "-e", script, "--", title, message].map(Into::into).into();
    }
    // The body is read as markup, after backslash escapes.
    let body = message.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\\', "\\\\");
    ["notify-send", "--app-name=Grid", "--", title, &body].map(Into::into).into()
}

impl Daemon {
    pub async fn notify(&self, card: &Card, text: &str) {
        self.notify_of(&format!("{} {}", card.slug, card.title), Some(&card.slug), text).await
    }

    pub async fn notify_of(&self, title: &str, card: Option<&Slug>, text: &str) {
        let message = cut(&one_line(&text.replace(char::is_control, " ")), MESSAGE_CAP_BYTES);
        let command =
            card.map_or_else(|| self.store.projects.settings(None), |card| self.settings(card)).notify_command.0;
        let env =
            Environment::ordinary().passing(&["*"]).with("GRID_CARD", card.map(Slug::to_string).unwrap_or_default());
        let env = env.with("GRID_TITLE", title).with("GRID_MESSAGE", &message);
        let launch = match command.trim() {
            "" => Launch::new(on_desktop(title, &message), &self.home.root, env),
            command => Launch::shell(command, &self.home.root, env),
        };
        if which::which(&launch.argv[0]).is_ok() {
            let log = self.home.root.join("logs/notify.log");
            let ended = self.launcher.run(&launch, &log, TIMEOUT).await;
            if !ended.is_success() {
                tracing::warn!("the notification for {title} {ended}; see {}", log.display());
            }
        }
    }
}
