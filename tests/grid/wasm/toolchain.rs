//! The developer's compilers and registries, lent to a scratch Grid for a build.

use std::{
    env,
    ffi::OsString,
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::*;

/// The starts of the variables that say where the registries are, and how to reach them.
const REGISTRY_VARIABLES: &str = "CARGO_REGISTRIES_ CARGO_HTTP_ CARGO_NET_ NPM_CONFIG_ SSL_CERT_ CURL_CA_BUNDLE \
    NODE_EXTRA_CA_CERTS HTTP_PROXY HTTPS_PROXY NO_PROXY";

/// Every gate is built here, so that the SDK's dependencies are compiled once.
fn shared() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wasm");
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn named_by(variable: &str) -> OsString {
    env::var_os(variable).unwrap_or_else(|| panic!("scripts/test sets {variable}"))
}

/// Puts a program on this Grid's `PATH`.
pub fn lend(grid: &Grid, name: &str, program: impl AsRef<Path>) {
    fs::create_dir_all(grid.root.join("bin")).unwrap();
    symlink(program, grid.root.join("bin").join(name)).unwrap();
}

/// Runs one of a scratch Grid's commands with the developer's toolchains, though never with their agent.
pub fn run(command: &mut Command) -> Run {
    let (home, own) = (env::home_dir().unwrap(), command.get_envs().find(|(name, _)| *name == "PATH"));
    let own = own.and_then(|(_, path)| path).unwrap().to_owned();
    let (real, cargo) = (env::var_os("PATH").unwrap(), Path::new(env!("CARGO")).with_file_name(""));
    let lent = [cargo].into_iter().chain(env::split_paths(&real)).filter(|folder| !folder.join("claude").exists());
    let mut own = env::split_paths(&own);
    command.env("PATH", env::join_paths(own.next().into_iter().chain(lent).chain(own)).unwrap());
    for (name, usual) in [
        ("CARGO_HOME", ".cargo"),
        ("RUSTUP_HOME", ".rustup"),
        ("NPM_CONFIG_USERCONFIG", ".npmrc"),
        ("NPM_CONFIG_CACHE", ".npm"),
    ] {
        command.env(name, env::var_os(name).unwrap_or_else(|| home.join(usual).into()));
    }
    command.envs(env::vars_os().filter(|(name, _)| {
        REGISTRY_VARIABLES.split(' ').any(|start| name.to_string_lossy().to_uppercase().starts_with(start))
    }));
    // The home folder is named in the compiler's flags, so one for each test would compile everything again.
    command.env("HOME", shared()).env("CARGO_TARGET_DIR", shared().join("target"));
    Run::of(command.env("RUSTC", named_by("GRID_TEST_WASM_RUSTC")))
}
