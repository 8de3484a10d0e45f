//! Tools' settings, with their credentials taken out.

use std::{path::Path, process::Command, sync::LazyLock};

use regex_lite::{Captures, Regex};

use crate::Environment;

/// The end of a key whose value is a credential.
const KEY: &str = "_auth|authident|token|password|pass|passphrase|secret|key|extraheader";

/// Each finds what comes before a credential, and then the credential. With it is what takes its place.
static FORMS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (&*format!(r#"(?i)((?:{KEY})"?[ \t]*[=:][ \t]*)("[^"\n]*"|'[^'\n]*'|\S[^\n]*)"#), "\"\""),
        (r"(<(?:password|passphrase|value)>)([^<]*)", ""),
        // A URL keeps its host, so that no build turns to a public registry.
        (r#"(https?://)([^/\s"']*@)"#, ""),
        (r"(https?://[^/\s]+)(/t/[^/\s]+)", ""),
    ]
    .map(|(form, blank)| (Regex::new(form).expect("it is valid"), blank))
});

/// A value that only names a variable is no secret.
pub fn blanked(text: &str) -> String {
    FORMS.iter().fold(text.into(), |text, (form, blank)| {
        let blanked =
            |found: &Captures| format!("{}{}", &found[1], if found[2].contains("${") { &found[2] } else { blank });
        form.replace_all(&text, blanked).into()
    })
}

/// The user's own git settings as they apply in `cwd`, with every include read. Each is a key and its value.
pub fn git_settings(env: &Environment, cwd: &Path) -> Vec<(String, String)> {
    let mut git = Command::new("git");
    git.args(["config", "--list", "--show-scope", "-z"]).env_clear().envs(&env.0).current_dir(cwd);
    let listed = String::from_utf8_lossy_owned(git.output().map(|said| said.stdout).unwrap_or_default());
    let fields = Vec::from_iter(listed.split('\0'));
    let own = fields.as_chunks().0.iter().filter(|[scope, _]| *scope == "global");
    let own = own.map(|[_, entry]| entry.split_once('\n').unwrap_or((entry, "true")));
    own.filter(|(key, _)| !key.starts_with("include")).map(|(key, value)| (key.into(), value.into())).collect()
}

/// Those settings as one file, less the credentials.
pub fn git_file(settings: &[(String, String)]) -> String {
    let quoted = |text: &str| blanked(text).replace('\\', r"\\").replace('"', r#"\""#).replace('\n', r"\n");
    let entry = |(key, value): &(String, String)| {
        let (section, name) = key.rsplit_once('.')?;
        let is_secret = KEY.split('|').any(|end| name.ends_with(end));
        let section =
            section.split_once('.').map_or(section.into(), |(top, below)| format!("{top} \"{}\"", quoted(below)));
        (!is_secret).then(|| format!("[{section}]\n{name} = \"{}\"\n", quoted(value)))
    };
    settings.iter().filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_and_the_rest_stays() {
        let kept = "registry=https://npm.example/auth/\n//npm.example/:_authToken=${NPM_TOKEN}\nurl = ssh://git@example\n\
            providers = [\"cargo:token\"]\nTOKENIZERS_PARALLELISM = \"1\"\n";
        assert_eq!(blanked(kept), kept);
        for (text, expected) in [
            ("//npm.example/:_authToken=s3cret\na=b", "//npm.example/:_authToken=\"\"\na=b"),
            (r#"r = { url = "https://a", token = "s3cret" }"#, r#"r = { url = "https://a", token = "" }"#),
            ("gpr.key=s3cret\nnexusPass=/s3cret", "gpr.key=\"\"\nnexusPass=\"\""),
            ("<server><password>\ns3cret\n</password></server>", "<server><password></password></server>"),
            ("index-url = https://me:s3@cret@pypi.example/a@b", "index-url = https://pypi.example/a@b"),
            ("- https://conda.example/t/s3cret/own", "- https://conda.example/own"),
        ] {
            assert_eq!(blanked(text), expected);
        }
    }
}
