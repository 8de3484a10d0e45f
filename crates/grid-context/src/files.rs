//! Which of a project's files may enter a pack.

use std::{fs, path::Path};

const FILE_CAP_BYTES: u64 = 512 << 10;
#[rustfmt::skip]
const LEFT_OUT: [&str; 24] = [
    ".env", ".env.*", "*.env", ".envrc", ".npmrc", ".pypirc", ".netrc", ".pgpass", ".htpasswd", ".git", ".git{-credentials,config,ignore,attributes,keep}", "{credentials,secret,secrets}.*.*", "id_{rsa,dsa,ecdsa,ed25519}*",
    "*.{pem,key,p12,pfx,jks,keystore,tfvars,tfstate}", "{credentials,secret,secrets}", "*{credentials,secret,secrets}.{json,yaml,yml,toml,ini,txt,xml}",
    "kubeconfig*", "active-token", "*.lock", "*-lock.{json,yaml}", "go.sum", "*.min.{js,css}", "*.map", "*.svg",
];
/// How well-known keys start, and how many more characters make one real.
const KEYS: [(&str, usize); 17] = [
    ("ASIA", 16),
    ("ghs_", 30),
    ("ghu_", 30),
    ("ghr_", 30),
    ("xoxp-", 20),
    ("npm_", 36),
    ("pypi-", 50),
    ("hf_", 34),
    ("AKIA", 16),
    ("ghp_", 30),
    ("gho_", 30),
    ("github_pat_", 30),
    ("glpat-", 20),
    ("sk-", 30),
    ("sk_live_", 16),
    ("xoxb-", 20),
    ("AIza", 30),
];

pub fn holds_secret(text: &str) -> bool {
    let is_key_part = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let has_key = |&(start, length): &(&str, usize)| {
        text.match_indices(start).any(|(at, _)| {
            !text[..at].ends_with(is_key_part)
                && text[at + start.len()..].chars().take(length).take_while(|c| is_key_part(*c)).count() == length
        })
    };
    let starts_key = |(at, mark): (usize, &str)| {
        let rest = text[at + mark.len()..].trim_start_matches(" BLOCK").strip_prefix("-----");
        rest.is_some_and(|rest| rest.starts_with(['\n', '\r', '\\']))
    };
    text.match_indices("PRIVATE KEY").any(starts_key) || KEYS.iter().any(has_key)
}

/// None for a file that is a link, secret, generated, binary or very large.
pub fn text_of(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?.to_lowercase();
    let is_in_secrets = path.parent()?.ends_with("secrets") || path.parent()?.ends_with("credentials");
    let is_source = [".rs", ".py", ".go", ".ts", ".js", ".java", ".rb"].iter().any(|ending| name.ends_with(ending));
    let is_plain = path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= FILE_CAP_BYTES);
    if !is_plain || (is_in_secrets && !is_source) || LEFT_OUT.iter().any(|glob| fast_glob::glob_match(glob, &name)) {
        return None;
    }
    fs::read_to_string(path).ok().filter(|text| !text.contains('\0') && !holds_secret(text))
}
