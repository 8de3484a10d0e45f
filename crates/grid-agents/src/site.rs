//! Where a process runs, and the command that puts it there.

use std::{path::PathBuf, sync::Arc};

use grid_core::place::Place;

use crate::{
    Environment, Launch, Link, Sandbox,
    supervisor::{ORDERS_VARIABLE, Order},
};

/// The default is this machine, with no sandbox.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub sandbox: Option<Sandbox>,
    pub link: Option<Arc<Link>>,
    /// `srun`'s flags, for a job.
    pub job: Option<Vec<String>>,
    /// A file on the runner. A process that still holds it, after a lost connection, is ended first.
    pub lock: Option<PathBuf>,
}

impl Site {
    pub fn place(&self) -> Place {
        Place { runner: self.link.as_ref().map(|link| link.runner.name.clone()), sandboxed: self.sandbox.is_some() }
    }
}

impl Launch {
    pub fn at(self, site: &Site) -> Self {
        Self { site: site.clone(), ..self }
    }

    /// The same, as something to run on this machine. A runner gets its orders on standard input, where `ps` does not show them.
    pub(crate) fn wrapped(&self) -> Self {
        let Self { argv, cwd, env, site: Site { sandbox, link, job, lock }, .. } = self.clone();
        let Some(link) = link else {
            let before = sandbox.map(|sandbox| sandbox.argv(&env, &cwd)).unwrap_or_default();
            return Self { argv: [before, argv].concat(), site: Site::default(), ..self.clone() };
        };
        let env = env.portable().with("PATH", &link.path);
        let mut orders = vec![Order { sandbox, ..Order::new(argv, cwd, env) }];
        if let Some(flags) = job {
            let argv = ["srun".into()].into_iter().chain(flags).chain(link.supervisor()).map(Into::into).collect();
            let env = Environment::ordinary().passing(&link.slurm_variables()).portable().with("PATH", &link.path);
            orders.insert(0, Order::new(argv, link.root.clone(), env));
        }
        orders[0].lock = lock;
        let lines = orders.iter().map(|order| serde_json::to_string(order).unwrap_or_default() + "\n");
        let launch = link.launch(&link.supervisor());
        Self { env: launch.env.clone().with(ORDERS_VARIABLE, String::from_iter(lines)), ..launch }
    }
}
