//! The files that the browser loads, built into the binary. Each request costs it milliseconds even from its cache, so
//! the styles are served as one file, and the scripts as another.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use regex_lite::Regex;

macro_rules! joined {
    ($($path:literal),+ $(,)?) => { concat!($(include_str!(concat!("../assets/", $path))),+) };
}

pub const SCRIPT: &str = "board.js";
pub const STYLE: &str = "board.css";
pub const FONT: &str = "vendor/inter.woff2";
pub const ICON: &str = "icon.svg";

#[rustfmt::skip]
const STYLES: &str = joined!(
    "css/theme.css", "css/controls.css", "css/frame.css", "css/board.css", "css/card.css", "css/code.css", "css/settings.css",
    "css/usage.css",
);
/// Each after those that it imports. They come to share one scope, so no two may declare the same name.
#[rustfmt::skip]
const MODULES: &str = joined!(
    "js/api.js", "js/dom.js", "js/drafts.js", "js/notices.js", "js/dialogs.js", "vendor/idiomorph.js", "js/view.js",
    "js/actions.js", "js/drag.js", "js/images.js", "js/keys.js", "js/live.js", "js/streams.js", "js/theme.js", "js/main.js",
);

/// Each one's name, media type and bytes.
static ASSETS: LazyLock<[(&str, &str, Vec<u8>); 4]> = LazyLock::new(|| {
    let script = Regex::new("(?m)^import [^;]*;").expect("it is valid").replace_all(MODULES, "").into_owned();
    [
        (SCRIPT, "text/javascript; charset=utf-8", script.into()),
        (STYLE, "text/css; charset=utf-8", STYLES.into()),
        (FONT, "font/woff2", include_bytes!("../assets/vendor/inter.woff2").into()),
        (ICON, "image/svg+xml", include_bytes!("../assets/icon.svg").into()),
    ]
});

/// Is in every asset's path, so that a browser may keep each for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    format!("{:x}", hasher.finish())
});

pub fn path(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

/// An asset's media type and bytes.
pub fn asset(version: &str, name: &str) -> Option<(&'static str, &'static [u8])> {
    let (_, media_type, bytes) = ASSETS.iter().find(|(own, ..)| *own == name && version == *VERSION)?;
    Some((media_type, bytes))
}
