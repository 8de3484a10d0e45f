//! Standing agents: their folders, and the network between them. Here the agents are commands, or the test itself.

mod claude;
mod crashes;
mod definitions;
mod privacy;

use std::{fs::File, path::PathBuf, process::Child, sync::Arc};

use grid_api::{signing::Identity, *};
use grid_core::network::{About, Delivery, Go, Profile, Skill, TaskStatus};

use crate::support::*;

/// `grid agent run`, which is killed when this is dropped.
pub struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub fn define(grid: &Grid, name: &str, yaml: &str) -> PathBuf {
    let folder = grid.root.join("team/agents").join(name);
    write(folder.join("agent.yaml"), format!("name: {name}\n{yaml}"));
    folder
}

pub fn run(grid: &Grid, name: &str) -> Running {
    let log = grid.root.join(format!("{name}.out"));
    let (mut command, out) = (
        grid.command(&format!("agent run {}/team/agents/{name} --headless", grid.root.display())),
        File::create(&log).unwrap(),
    );
    let mut running = Running(command.stdout(out.try_clone().unwrap()).stderr(out).spawn().unwrap());
    eventually("the agent has registered", || {
        read(&log).contains(" at http") || running.0.try_wait().unwrap().is_some()
    });
    assert_has(read(&log), " at http");
    running
}

#[test]
fn a_required_sandbox_that_cannot_be_had_starts_no_agent() {
    let grid = Grid::shop();
    grid.ok("settings set sandbox required");
    define(&grid, "echo", "command: cat\n");
    grid.run("agent run ../team/agents/echo").refused(4, "a sandbox is required");
}

pub fn identity() -> Arc<Identity> {
    Identity::read(&Identity::generate()).unwrap().into()
}

pub fn registration(name: &str, invitation: Option<String>) -> Register {
    let skills = vec![Skill { id: format!("{name}-craft"), name: String::new(), description: String::new() }];
    Register {
        profile: Profile { name: name.into(), description: format!("Knows {name} things"), skills },
        autonomous: true,
        invitation,
        schedules: Vec::new(),
    }
}

pub fn invitation(grid: &Grid) -> Option<String> {
    Some(grid.data("agent invite")["code"].as_str().unwrap().into())
}

pub fn join(grid: &Grid, name: &str) -> Client {
    let client = Client::signing(&grid.url(), identity());
    client.call(&registration(name, invitation(grid))).unwrap();
    client
}

pub fn task(agent: &str, text: &str, cause: Option<i64>) -> SendTask {
    SendTask { agent: agent.into(), text: text.into(), cause, key: None }
}

pub fn inbox(agent: &Client) -> Vec<Delivery> {
    agent.call(&ReadInbox { after: 0 }).unwrap().deliveries
}

fn settle(agent: &Client, delivery: &Delivery, text: &str) -> Option<TaskStatus> {
    agent
        .call(&Settle { delivery: delivery.id, text: text.into(), failed: false })
        .unwrap()
        .task
        .map(|task| task.status)
}

#[test]
fn a_task_for_an_agent_that_is_down_is_answered_when_it_returns() {
    let grid = Grid::shop();
    define(&grid, "echo", "description: Shouts\ncommand: tr a-z A-Z");
    let first = run(&grid, "echo");
    assert_eq!(grid.ok("agent send echo hello there --wait"), "HELLO THERE");
    assert_has(grid.ok("agent search shout"), "echo  online");
    grid.run(&format!("agent run {}/team/agents/echo", grid.root.display())).refused(4, "already running");
    drop(first);

    (0..2).for_each(|_| assert_has(grid.ok("agent send ECHO later --key once"), "task 2 · owner → echo · open"));
    grid.run("agent send echo never --wait --timeout 1").refused(7, "still open");
    grid.ok("agent cancel 3");
    grid.ok("restart");
    let _second = run(&grid, "echo");
    eventually("it is answered", || grid.ok("agent task 2").contains("  LATER"));
    grid.ok("agent reply 2 and again");
    eventually("it is answered again", || grid.ok("agent task 2").contains("  AND AGAIN"));
    assert_eq!(grid.data("agent task 3")["messages"].as_array().unwrap().len(), 2);
    assert_eq!(grid.ok("agent tasks --status open"), "no tasks");
}

#[test]
fn a_failure_is_the_answer() {
    let grid = Grid::shop();
    define(&grid, "broken", "command: echo out of cheese; exit 3");
    let _agent = run(&grid, "broken");
    grid.run("agent send broken hello --wait")
        .refused(1, "task 1 is failed: its command exited with status 3\n  out of cheese");
}

#[test]
fn an_answer_waits_for_the_tasks_that_it_sent() {
    let grid = Grid::shop();
    let (lead, aide) = (join(&grid, "lead"), join(&grid, "aide"));
    grid.ok("agent send lead Find out");
    let asked = inbox(&lead).remove(0);
    (0..2).for_each(|_| assert_eq!(lead.call(&task("aide", "What is it?", Some(asked.id))).unwrap().task.id, 2));
    assert_eq!(settle(&lead, &asked, "I have asked."), None);
    let question = inbox(&aide).remove(0);
    assert_eq!([settle(&aide, &question, "42"), settle(&aide, &question, "43")], [Some(TaskStatus::Answered), None]);

    let answer = inbox(&lead).remove(0);
    assert_eq!((answer.thread, &answer.about), (1, &About::Answer { task: 2, status: TaskStatus::Answered }));
    assert_eq!(settle(&lead, &answer, "It is 42."), Some(TaskStatus::Answered));
    let messages = grid.data("agent task 1")["messages"].take();
    assert_eq!((messages.as_array().unwrap().len(), &messages[1]["text"]), (2, &json!("It is 42.")));
}

#[test]
fn limits_on_hops_and_spending_end_a_conversation() {
    let grid = Grid::shop();
    let agents = [join(&grid, "ping"), join(&grid, "pong")];
    grid.ok("agent room new chat ping pong");
    grid.ok("agent send ping Start");
    let mut said = 0;
    let refusal = loop {
        let (agent, heard) = (&agents[said % 2], inbox(&agents[said % 2]).remove(0));
        match agent.call(&PostToRoom { room: "chat".into(), text: "And you?".into(), cause: Some(heard.id) }) {
            Ok(_) => said += 1,
            Err(refusal) => break refusal,
        }
        settle(agent, &heard, "Said.");
    };
    assert_eq!(said, 12);
    assert_has(refusal.message, "12 hops");

    let spend = |dollars| {
        let usage =
            grid_core::spend::Usage::reported(Some((1, 1)), Some(grid_core::spend::Money::from_dollars(dollars)));
        agents[0]
            .call(&Spend { delivery: Some(inbox(&agents[0])[0].id), usage, source: Default::default() })
            .unwrap()
            .go
    };
    assert_eq!(spend(9.0), Go::Yes);
    grid.ok("settings set budget.day 9");
    assert_eq!([spend(0.0), spend(1.0)], [Go::OverDayBudget, Go::OverChainBudget]);
    assert_has(grid.ok("usage --by project"), "standing agents  3");
}

#[test]
fn an_agent_that_is_not_autonomous_waits_to_be_claimed() {
    let grid = Grid::shop();
    define(&grid, "shy", "autonomous: false\ncommand: cat\ninitial_prompt: Good morning");
    let _agent = run(&grid, "shy");
    grid.ok("agent send shy hello");
    assert_has(grid.ok("queue ls"), "a1  claim  agent shy");
    assert_eq!(grid.data("agent task 1")["task"]["status"], "open");
    grid.run("queue answer a1 maybe").refused(2, "claim | refuse");
    grid.ok("queue answer a1 claim");
    eventually("both are answered", || grid.ok("agent tasks").matches("answered").count() == 2);
    assert_has(grid.ok("agent tasks"), "shy → shy    Good morning");
    assert_eq!(grid.ok("queue ls"), "nothing waits on you");
}

#[test]
fn a_schedule_that_was_missed_sends_one_task() {
    let grid = Grid::shop();
    define(&grid, "daily", "command: cat\nschedules:\n- { cron: 0 9 * * *, timezone: Asia/Tokyo, task: Tidy up }");
    (0..2).for_each(|_| drop(run(&grid, "daily")));
    assert_has(grid.ok("agent schedule ls"), "T00:00:00Z  Tidy up");
    grid.run("agent schedule add daily '61 * * * *' Never").refused(2, "is not a schedule");
    for _ in 0..2 {
        grid.ok("stop");
        rusqlite::Connection::open(grid.home.join("workspace/grid.db"))
            .unwrap()
            .execute("UPDATE schedules SET next_at = 1", [])
            .unwrap();
        grid.ok("start");
        eventually("it has fallen due", || grid.data("agent schedule ls")["schedules"][0]["next_at"] != 1);
    }
    assert_eq!(grid.ok("agent tasks"), "1  open  schedule → daily  Tidy up");
    assert_has(grid.ok("agent schedule pause 1"), "paused");
    define(&grid, "daily", "command: cat");
    drop(run(&grid, "daily"));
    assert_eq!(grid.ok("agent schedule ls"), "no schedules");
}

#[test]
fn an_answer_given_mid_turn_is_the_only_one_and_a_follow_up_gets_its_own() {
    for follows_up_first in [true, false] {
        let grid = Grid::shop();
        let agent = join(&grid, "helper");
        grid.ok("agent send helper First");
        let first = inbox(&agent).remove(0);
        let answer =
            || drop(agent.call(&ReplyToTask { task: 1, text: "Early".into(), cause: Some(first.id) }).unwrap());
        let steps: [&dyn Fn(); 2] = [&answer, &|| drop(grid.ok("agent reply 1 Second"))];
        [follows_up_first, !follows_up_first].iter().for_each(|is_follow_up| steps[usize::from(*is_follow_up)]());
        assert_eq!(settle(&agent, &first, "Again"), None);
        assert_eq!(settle(&agent, &inbox(&agent)[0], "Late"), Some(TaskStatus::Answered));
        assert_eq!(grid.data("agent task 1")["messages"].as_array().unwrap().len(), 4);
    }
}

#[test]
fn a_copied_folder_is_another_agent() {
    let grid = Grid::shop();
    let original = define(&grid, "one", "command: echo one");
    let _one = run(&grid, "one");
    Run::of(grid.program("cp").arg("-R").arg(&original).arg(original.with_file_name("two"))).ok();
    define(&grid, "two", "command: echo two");
    let _two = run(&grid, "two");
    assert_eq!(["one", "two"].map(|name| grid.ok(&format!("agent send {name} Who --wait"))), ["one", "two"]);
}

#[test]
fn a_commands_answer_is_its_standard_output_and_its_variables_arrive_whole() {
    let grid = Grid::shop();
    let folder =
        define(&grid, "odd", r#"command: echo noise >&2; printf '%s %s %s caf\351' "$PRICE" "$COPY" "$KEYWORDS""#);
    write(folder.join(".env"), "PRICE=us$five\nCOPY=\"${PRICE}\\$\"\nKEYWORDS=billing\n");
    let _agent = run(&grid, "odd");
    assert_eq!(grid.ok("agent send odd Go --wait"), "us$five us$five$ billing caf\u{fffd}");
}
