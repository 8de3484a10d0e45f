//! A real `sshd` and a real Slurm of the test's own.

use std::{
    fs::{self, File},
    net::{TcpListener, TcpStream},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::{Child, Command},
};

use rustix::process::Signal;

use crate::support::*;

fn free_ports<const COUNT: usize>() -> [u16; COUNT] {
    [(); COUNT].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|held| held.local_addr().unwrap().port())
}

fn start(grid: &Grid, name: &str, args: &[&str]) -> Child {
    let log = File::create(grid.root.join(format!("{name}.log"))).unwrap();
    grid.program(format!("/usr/sbin/{name}")).args(args).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
}

fn said(command: &mut Command) -> String {
    Run::of(command).ok().trim().into()
}

pub struct Servers {
    children: Vec<Child>,
    root: PathBuf,
}

impl Servers {
    /// The host `box`, whose home is `host`. Call it before the daemon starts.
    pub fn with_ssh(grid: &Grid) -> Self {
        let (root, [port]) = (grid.root.display(), free_ports());
        for key in ["host-key", "user-key"] {
            said(grid.program("ssh-keygen").args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(grid.root.join(key)));
        }
        let path = said(grid.program("printenv").arg("PATH"));
        write(grid.root.join("host/.profile"), format!("echo Welcome; PATH={path}\n"));
        write(grid.root.join("known"), format!("[127.0.0.1]:{port} {}", read(grid.root.join("host-key.pub"))));
        write(
            grid.root.join("sshd.conf"),
            format!(
                "ListenAddress 127.0.0.1:{port}\nHostKey {root}/host-key\nAuthorizedKeysFile {root}/user-key.pub\nStrictModes no\n\
                 PasswordAuthentication no\nPidFile none\nSetEnv HOME={root}/host PATH={path}\n"
            ),
        );
        // ssh finds its config by the password file, whatever HOME says. The forward in it is to a port that is taken.
        write(
            grid.root.join("ssh.conf"),
            format!(
                "Host box\nHostName 127.0.0.1\nPort {port}\nIdentityFile {root}/user-key\nIdentitiesOnly yes\nLocalForward {port} 127.0.0.1:9\nUserKnownHostsFile {root}/known\nHost down\nHostName 127.0.0.1\nProxyCommand false\n"
            ),
        );
        write_script(grid.root.join("bin/ssh"), &format!("exec /usr/bin/ssh -F {root}/ssh.conf \"$@\""));
        let _ = fs::create_dir("/run/sshd");
        let servers = Self {
            children: vec![start(grid, "sshd", &["-De", "-f", &format!("{root}/sshd.conf")])],
            root: grid.root.clone(),
        };
        eventually("sshd listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        servers
    }

    /// One node, with the partitions `usual` and `long`.
    pub fn with_slurm(mut self, grid: &mut Grid) -> Self {
        let (folder, [controller, node]) = (grid.root.join("slurm"), free_ports());
        let (at, user) = (folder.display(), said(grid.program("id").arg("-un")));
        write(folder.join("key"), key_for(&folder));
        fs::set_permissions(folder.join("key"), fs::Permissions::from_mode(0o600)).unwrap();
        write(
            folder.join("slurm.conf"),
            format!(
                "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}\nSlurmUser={user}\nSlurmdUser={user}\n\
                 AuthInfo=socket={at}/munge\nStateSaveLocation={at}\nSlurmdSpoolDir={at}\nSlurmctldPidFile={at}/c.pid\nSlurmdPidFile={at}/d.pid\n\
                 ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\nSelectType=select/cons_tres\nReturnToService=2\n\
                 SlurmdParameters=config_overrides\nNodeName=one NodeAddr=127.0.0.1 NodeHostname=localhost CPUs=4\n\
                 PartitionName=usual Nodes=one Default=YES\nPartitionName=long Nodes=one\n"
            ),
        );
        grid.set_env("SLURM_CONF", folder.join("slurm.conf").display());
        let files = [("socket", "munge"), ("key-file", "key"), ("pid-file", "m.pid"), ("seed-file", "seed")];
        let flags = files.map(|(flag, name)| format!("--{flag}={at}/{name}"));
        self.children.push(start(grid, "munged", &[&["-Ff"], &flags.each_ref().map(String::as_str)[..]].concat()));
        eventually("munge listens", || folder.join("munge").exists());
        self.children.extend([start(grid, "slurmctld", &["-Dc"]), start(grid, "slurmd", &["-D", "-N", "one"])]);
        eventually("the node is idle", || {
            Run::of(grid.program("sinfo").args(["-ho", "%t"])).stdout.starts_with("idle\n")
        });
        self
    }

    /// Ends every connection from the server's side, as a network that fails would.
    pub fn cut(&self, grid: &Grid) {
        let sessions = said(grid.program("pgrep").args(["-P", &self.children[0].id().to_string()]));
        sessions.lines().for_each(|pid| signal(pid.parse().unwrap(), Signal::KILL));
    }
}

/// Any 32 bytes will do as a key.
fn key_for(folder: &Path) -> String {
    format!("{:-<32}", folder.display().to_string())
}

impl Drop for Servers {
    fn drop(&mut self) {
        for child in self.children.iter_mut().rev() {
            let _ = (child.kill(), child.wait());
        }
        for name in ["sshd", "munged", "slurmctld", "slurmd"].iter().filter(|_| std::thread::panicking()) {
            eprintln!("{}", fs::read_to_string(self.root.join(format!("{name}.log"))).unwrap_or_default());
        }
    }
}
