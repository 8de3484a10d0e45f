//! Killing an agent, and the daemon, in the middle of many tasks.

use super::*;

const TASKS: usize = 1000;

#[test]
fn no_task_is_lost_and_none_is_answered_twice() {
    let grid = Grid::shop();
    define(&grid, "worker", "command: tr a-z A-Z");
    let mut worker = run(&grid, "worker");
    let owner = || Client::new(&grid.url(), &grid.token());
    let open = || {
        owner()
            .call(&ListTasks { status: Some(TaskStatus::Open), before: None, limit: Some(u32::MAX) })
            .unwrap()
            .tasks
            .len()
    };
    for round in 0..10 {
        let client = owner();
        for number in round * TASKS / 10..(round + 1) * TASKS / 10 {
            client.call(&task("worker", &format!("job {number}"), None)).unwrap();
        }
        eventually("it is part of the way through", || open() < TASKS / 10);
        if round % 3 != 0 {
            drop(worker);
            worker = run(&grid, "worker");
        }
        if round % 3 != 1 {
            grid.kill();
            grid.ok("start");
        }
    }
    eventually("all are answered", || open() == 0);
    let client = owner();
    for number in 0..TASKS {
        let page = client.call(&ShowTask { task: number as i64 + 1, before: None, wait: None }).unwrap();
        assert_eq!(
            Vec::from_iter(page.messages.into_iter().map(|message| message.text)),
            [format!("job {number}"), format!("JOB {number}")]
        );
    }
}
