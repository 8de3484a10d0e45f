//! The files that the browser loads, built into the binary.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

macro_rules! embed {
    ($($name:literal),+ $(,)?) => { &[$(($name, include_bytes!(concat!("../assets/", $name)))),+] };
}
macro_rules! joined {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../assets/css/", $name, ".css"))),+) };
}

pub const STYLE: &str = "board.css";
pub const FONT: &str = "vendor/inter.woff2";
const STYLES: &str = joined!("theme", "controls", "frame", "board", "card", "code", "settings");

#[rustfmt::skip]
const FILES: &[(&str, &[u8])] = embed![
    "js/main.js", "js/api.js", "js/view.js", "js/drafts.js", "js/notices.js", "js/actions.js", "js/dialogs.js",
    "js/keys.js", "js/live.js", "js/drag.js", "js/images.js", "js/streams.js", "js/theme.js", "js/dom.js",
    "vendor/idiomorph.js", "vendor/inter.woff2", "icon.svg",
];

/// Is in every asset's path, so that a browser may keep each for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    (STYLES, FILES).hash(&mut hasher);
    format!("{:x}", hasher.finish())
});

pub fn path(name: &str) -> String {
    format!("/assets/{}/{name}", *VERSION)
}

/// An asset's media type and bytes.
pub fn asset(version: &str, name: &str) -> Option<(&'static str, &'static [u8])> {
    let (_, bytes) = FILES.iter().copied().chain([(STYLE, STYLES.as_bytes())]).find(|(own, _)| *own == name)?;
    let media_type = match name.rsplit('.').next()? {
        "css" => "text/css; charset=utf-8",
        "js" => "text/javascript; charset=utf-8",
        "svg" => "image/svg+xml",
        _ => "font/woff2",
    };
    (version == *VERSION).then_some((media_type, bytes))
}
