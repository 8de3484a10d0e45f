//! `grid plugin test` and `grid plugin replay`. Both run the gate in this process, in the daemon's own sandbox.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use grid_api::{ListMoves, PastMove};
use grid_core::{
    Millis, Refusal, Slug, Stage,
    gate::Verdict,
    text::{counted, one_line},
};
use grid_plugin_host::{Answer, Call, Host, Package, Plugin, fixtures};
use serde::Serialize;
use tokio::runtime::Runtime;

use super::Scope;
use crate::{
    context::{Context, read_named},
    output::{BOLD, DIM, Done, PLAIN, Text, timestamp},
};

#[derive(clap::Args)]
pub struct Replay {
    /// A .gridplugin file, or a plugin's folder
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Give it this setting. Repeat it for each
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    #[command(flatten)]
    scope: Scope,
}

fn prepared(cx: &Context, path: &Path) -> Result<(Runtime, Plugin), Refusal> {
    let runtime =
        Runtime::new().map_err(|error| Refusal::failure(format!("cannot start threads: {error}"), "try again"))?;
    // Only the daemon makes a home, with the permissions that its native code needs.
    let cache = cx.places.home.root.is_dir().then(|| cx.places.home.compiled());
    let plugin = Host { cache, ..Host::default() }.load(Package::at(path)?);
    runtime.block_on(plugin.prepare()).map(|()| (runtime, plugin))
}

#[derive(Serialize)]
struct Tested {
    moves: Vec<TestedMove>,
}

#[derive(Serialize)]
struct TestedMove {
    name: String,
    #[serde(flatten)]
    verdict: Verdict,
    /// How that differs from what was expected.
    fault: Option<String>,
    log: Vec<String>,
}

pub fn test(cx: &Context, folder: &Path) -> Done {
    let (path, mut moves) = (folder.join(fixtures::FILE_NAME), Vec::new());
    let fixtures = fixtures::read(&read_named(&path)?, &path)?;
    if fixtures.is_empty() {
        return Err(Refusal::usage(format!("{} has no move", path.display()), "add a [[moves]] table"));
    }
    super::build::say_if_stale(folder);
    let (runtime, plugin) = prepared(cx, folder)?;
    for fixture in fixtures {
        let (Answer { verdict, log, .. }, fault) = runtime.block_on(fixture.run(&plugin))?;
        moves.push(TestedMove { name: fixture.name, verdict, fault, log });
    }
    let (failed, total, mut report) =
        (moves.iter().filter(|one| one.fault.is_some()).count(), counted(moves.len(), "move"), Text::default());
    for TestedMove { name, fault, log, .. } in &moves {
        match fault {
            Some(fault) => report.add(BOLD, "FAILED").line(format!(" {name}: {}", one_line(fault))),
            None => report.line(format!("ok     {name}")),
        };
        log.iter().for_each(|line| _ = report.add(DIM, &format!("       {}\n", one_line(line))));
    }
    if !cx.output.json {
        report.print();
    }
    let tested = Tested { moves };
    if failed > 0 {
        let refusal = Refusal::contract(
            format!("{failed} of {total} failed"),
            "correct that move in tests.toml, or mend the gate and run grid plugin build",
        );
        return Err(cx.output.with_data(&tested, refusal));
    }
    cx.answer(&tested, |text| _ = text.line(format!("{total} passed")))
}

#[derive(Default, Serialize)]
struct Replayed {
    /// How many past moves crossed one of its arrows.
    moves: usize,
    blocked: usize,
    warned: usize,
    objections: Vec<Objected>,
}

#[derive(Serialize)]
struct Objected {
    at: Millis,
    card: Option<Slug>,
    title: String,
    from: Stage,
    to: Stage,
    #[serde(flatten)]
    verdict: Verdict,
}

pub fn replay(cx: &Context, Replay { path, set, scope }: Replay) -> Done {
    let mut page = cx.call(&ListMoves { after: 0 })?.moves;
    let ((runtime, plugin), workspace) = (prepared(cx, &path)?, cx.projects()?.get());
    let (package, mut replayed) = (plugin.package(), Replayed::default());
    let mut typed = std::collections::BTreeMap::<_, Vec<_>>::new();
    for pair in &set {
        let unpaired = || Refusal::usage(format!("`{pair}` has no ="), "write it as --set key=value");
        let (key, value) = pair.split_once('=').ok_or_else(unpaired)?;
        typed.entry(key).or_default().push(value);
    }
    let setting =
        |(key, values): (&str, Vec<&str>)| Ok((key.to_owned(), package.schema().read(key, &values.join("\n"))?));
    let settings = typed.into_iter().map(setting).collect::<Result<_, Refusal>>()?;
    package
        .schema()
        .check(&settings, false)
        .map_err(|refusal| Refusal { fix: "pass --set <key>=<value>".into(), ..refusal })?;
    let project = scope.project.map(|name| workspace.project(&name).map(|project| project.name.clone())).transpose()?;

    while let Some(after) = page.last().map(|last| last.id) {
        page.retain(|past| {
            project.as_ref().is_none_or(|project| project == workspace.folded_name(&past.transition.project))
        });
        for PastMove { at, transition, .. } in page {
            let (work, transition) = (Some(grid_gates::work_of(&transition)), Arc::new(transition));
            let answer = |arrow: &(Stage, Stage)| {
                let call = Call {
                    settings: settings.clone(),
                    work: work.clone(),
                    ..Call::new(transition.clone(), *arrow, at)
                };
                (*arrow, runtime.block_on(plugin.call(&call)).verdict)
            };
            let answers = transition.arrows.iter().filter(|arrow| package.manifest().guards(**arrow)).map(answer);
            let gravity =
                |(_, verdict): &(_, Verdict)| (!matches!(verdict, Verdict::Block(_)), *verdict == Verdict::Allow);
            let Some(((from, to), verdict)) = answers.min_by_key(gravity) else { continue };
            replayed.moves += 1;
            match verdict {
                Verdict::Allow => continue,
                Verdict::Warn(_) => replayed.warned += 1,
                Verdict::Block(_) => replayed.blocked += 1,
            }
            replayed.objections.push(Objected {
                at,
                card: transition.slug.clone(),
                title: transition.title.clone(),
                from,
                to,
                verdict,
            });
        }
        page = cx.call(&ListMoves { after })?.moves;
    }
    let row = |Objected { at, card, title, from, to, verdict }: &Objected| {
        let (card, reason) =
            (card.as_ref().map_or(title.clone(), Slug::to_string), verdict.objection().map_or("", |said| &said.reason));
        [
            (DIM, timestamp(*at)),
            (BOLD, card),
            (PLAIN, format!("{from} → {to}")),
            (PLAIN, format!("{}: {}", verdict.word(), one_line(reason))),
        ]
    };
    cx.answer(&replayed, |text| {
        let (name, moves) = (&package.manifest().name, counted(replayed.moves, "past move"));
        text.table(&Vec::from_iter(replayed.objections.iter().map(row)));
        text.line(format!(
            "{name} would have blocked {} of {moves}, and warned on {}",
            replayed.blocked, replayed.warned
        ));
    })
}
