//! One agent cannot read another's tasks, or speak as it.

use std::{
    io::{Read, Write},
    net::{TcpListener, TcpStream},
};

use grid_api::{signing::*, *};

use super::*;

#[test]
fn another_agents_task_is_as_one_that_does_not_exist() {
    let grid = Grid::shop();
    let (ann, bob, eve) = (join(&grid, "ann"), join(&grid, "bob"), join(&grid, "eve"));
    let id = ann.call(&task("bob", "The secret plan", None)).unwrap().task.id;
    let delivery = inbox(&bob)[0].id;
    ann.call(&OpenRoom { room: "den".into(), members: vec!["bob".into()], public: false }).unwrap();
    ann.call(&AddSchedule { agent: None, cron: "0 0 1 1 *".into(), timezone: None, task: "Plot".into() }).unwrap();

    let refusals = [
        eve.call(&ShowTask { task: id, before: None, wait: None }).err(),
        eve.call(&ReplyToTask { task: id, text: "I am bob".into(), cause: None }).err(),
        eve.call(&CancelTask { task: id }).err(),
        eve.call(&task("ann", "Following bob's", Some(delivery))).err(),
        eve.call(&ShowRoom { room: "den".into(), before: None }).err(),
        eve.call(&JoinRoom { room: "den".into() }).err(),
        eve.call(&AddToRoom { room: "den".into(), agent: "eve".into() }).err(),
        eve.call(&PostToRoom { room: "den".into(), text: "Hello".into(), cause: None }).err(),
        eve.call(&RemoveSchedule { schedule: 1 }).err(),
        eve.call(&AddSchedule {
            agent: Some("bob".into()),
            cron: "* * * * *".into(),
            timezone: None,
            task: "Obey".into(),
        })
        .err(),
        eve.call(&registration("Bob", invitation(&grid))).err(),
        eve.call(&RemoveAgent { agent: "bob".into() }).err(),
        eve.call(&Invite {}).err(),
        eve.call(&LinkToBoard {}).err(),
        eve.call(&ListQueue { project: None }).err(),
    ];
    assert!(refusals.iter().all(Option::is_some), "{refusals:?}");
    assert!(eve.call(&Settle { delivery, text: "I am bob".into(), failed: false }).unwrap().task.is_none());
    assert!(inbox(&eve).is_empty() && eve.call(&ListTasks::default()).unwrap().tasks.is_empty());
    assert!(
        eve.call(&ListRooms {}).unwrap().rooms.is_empty() && eve.call(&ListSchedules {}).unwrap().schedules.is_empty()
    );
    assert_eq!(inbox(&bob).len(), 1);

    grid.ok("agent rm bob");
    assert!(bob.call(&ShowSelf {}).is_err());
    assert_has(&inbox(&ann)[0].message.text, "bob has left the network");
    assert!(join(&grid, "bob").call(&ShowTask { task: id, before: None, wait: None }).is_err());
}

#[test]
fn an_agent_files_cards_only_into_inbox() {
    let grid = Grid::shop();
    let (ann, new) =
        (join(&grid, "ann"), FileCard { title: "Mend it".into(), project: Some("shop".into()), ..FileCard::default() });
    assert!(ann.call(&FileCard { stage: Some(grid_core::Stage::Doing), ..new.clone() }).is_err());
    let card = (&ann.call(&new).unwrap().card.slug).into();
    assert!(ann.call(&MoveCard { card, stage: grid_core::Stage::Doing, overrides: Vec::new() }).is_err());
    assert_has(grid.history(1), "standing agent ann  filed");
}

#[test]
fn a_cards_session_has_no_part_in_the_network() {
    let grid = Grid::with_agent("grid agent tasks; grid agent invite");
    grid.begin("Work");
    grid.wait_held(1);
    for part in ["a builder cannot use the network", "a builder cannot invite"] {
        assert_has(grid.ok("card transcript 1"), part);
    }
}

#[test]
fn joining_needs_an_invitation_that_works_once() {
    let grid = Grid::shop();
    let (stranger, code) = (|| Client::signing(&grid.url(), identity()), invitation(&grid));
    assert_has(stranger().call(&registration("ann", None)).unwrap_err().message, "needs an invitation");
    assert!(stranger().call(&SearchAgents { text: String::new(), limit: None }).is_err());
    let shy = stranger();
    shy.call(&Register { autonomous: false, ..registration("ann", code.clone()) }).unwrap();
    assert!(stranger().call(&registration("bob", code)).is_err());
    assert!(!shy.call(&registration("ann", None)).unwrap().claimed);
    assert!(shy.call(&task("ann", "Hello", None)).is_err() && shy.call(&ShowBoard::default()).is_err());
    assert!(shy.call(&AnswerAgent { id: "a1".into(), answer: "claim".into() }).is_err());
}

#[test]
fn a_signed_request_cannot_be_replayed_or_changed() {
    let (grid, identity) = (Grid::shop(), identity());
    Client::signing(&grid.url(), identity.clone()).call(&registration("ann", invitation(&grid))).unwrap();
    let send = |signature: &str, body: &str| {
        let http: ureq::Agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build().into();
        let response = http
            .post(format!("{}{}", grid.url(), SendTask::PATH))
            .header(SIGNATURE_HEADER, signature)
            .send(body)
            .unwrap();
        (response.status().as_u16(), response.headers().get(RUN_HEADER).map(|run| run.to_str().unwrap().to_owned()))
    };
    let (body, run, now) = (
        r#"{"agent":"ann","text":"Pay 1"}"#,
        send("none", "").1.unwrap(),
        std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64,
    );
    let sign =
        |at| identity.sign(&Covered { run: &run, method: "POST", target: SendTask::PATH, body: body.as_bytes() }, at);
    let (signature, unused) = (sign(now), sign(now));
    assert_eq!(send(&signature, &body.replace('1', "9")).0, 401);
    assert_eq!(
        [send(&signature, body).0, send(&signature, body).0, send(&sign(now - 600_000), body).0],
        [200, 401, 401]
    );
    grid.ok("restart");
    assert_eq!([send(&signature, body).0, send(&unused, body).0], [401, 401]);
    assert_eq!(grid.data("agent tasks")["tasks"].as_array().unwrap().len(), 1);
}

/// Passes requests on to a daemon, but never a stream, as a buffering proxy would.
fn tunnel(to: String) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut near in listener.incoming().flatten() {
            let Ok(mut far) = TcpStream::connect(&to) else { continue };
            let (mut from, mut back, mut bytes) =
                (far.try_clone().unwrap(), near.try_clone().unwrap(), vec![0; 65_536]);
            std::thread::spawn(move || std::io::copy(&mut from, &mut back));
            std::thread::spawn(move || {
                while let Ok(count @ 1..) = near.read(&mut bytes) {
                    if !bytes.starts_with(b"GET /api/agent/listen") {
                        let _ = far.write_all(&bytes[..count]);
                    }
                }
            });
        }
    });
    port
}

#[test]
fn an_invited_agent_polls_another_daemon_through_a_tunnel() {
    let (theirs, mut mine) = (Grid::shop(), Grid::stopped());
    let folder = define(&mine, "guest", "command: tr a-z A-Z");
    mine.set_env("GRID_URL", "http://example.com:6724");
    mine.run(&format!("agent run {}", folder.display())).refused(2, "reached privately");
    mine.set_env("GRID_URL", format!("http://localhost:{}", tunnel(theirs.url().replace("http://", ""))));
    mine.run(&format!("agent run {}", folder.display())).refused(4, "needs an invitation");
    write(folder.join(".env"), format!("GRID_INVITE={}\n", invitation(&theirs).unwrap()));
    let _guest = run(&mine, "guest");
    assert_eq!(theirs.ok("agent send guest hello --wait"), "HELLO");
    assert_eq!(mine.data("status")["running"], false);
}
