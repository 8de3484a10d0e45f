//! `grid settings …`

use grid_api::{GetSettings, SetSetting, Setting};
use grid_core::text::{cut, one_line};

use crate::{
    context::Context,
    output::{BOLD, Done, PLAIN},
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Verb {
    /// Print the value in force of one setting, or of all
    Get {
        /// Such as runtime
        key: Option<String>,
        /// As it stands for this project
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
    /// Change a setting, or with no value return it to its default
    Set {
        /// One of those that grid settings get lists
        key: String,
        /// With none, it inherits again
        value: Option<String>,
        /// For this project alone
        #[arg(long, value_name = "NAME")]
        project: Option<String>,
    },
}

impl Verb {
    pub fn run(self, cx: &Context) -> Done {
        let (key, project) = match self {
            Verb::Set { key, value, project } => return set(cx, key, value, project),
            Verb::Get { key, project } => (key, project),
        };
        let list = cx.read(&GetSettings { key, project })?;
        let row = |setting: &Setting| [(BOLD, setting.key.clone()), (PLAIN, cut(&one_line(&setting.value), 90))];
        cx.answer(&list, |text| match &list.reply.named {
            Some(setting) => _ = text.line(&setting.value),
            None => _ = text.table(&list.reply.settings.iter().map(row).collect::<Vec<_>>()),
        })
    }
}

pub fn set(cx: &Context, key: String, value: Option<String>, project: Option<String>) -> Done {
    let list = cx.call(&SetSetting { key, value, project })?;
    let scope = list.project.as_deref().unwrap_or("the workspace");
    cx.answer(&list, |text| {
        list.named.iter().for_each(|Setting { key, value }| _ = text.line(format!("{key} is {value} for {scope}")));
    })
}
