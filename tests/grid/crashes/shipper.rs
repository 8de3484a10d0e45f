//! An owner who takes one card after another from Inbox to Close, and picks up wherever a crash leaves it.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::{http::Api, *};

const STAGES: [&str; 6] = ["inbox", "doing", "review", "deliver", "verify", "close"];
const CUT_OFF_DEPLOY: &str = "Grid stopped while it ran";

#[derive(Default)]
pub struct Shipper {
    pub card: Option<u32>,
    /// The furthest stage that the card has been seen in.
    reached: usize,
    last_step: String,
    pub closed: Vec<u32>,
}

/// What a command answered, or none if the daemon was killed under it.
fn answer(grid: &Grid, line: &str) -> Option<Value> {
    let mut envelope = grid.run(&format!("{line} --json")).envelope();
    let is_cut_off = envelope["error"]["code"] == "failure";
    assert!(is_cut_off || envelope["ok"] == true, "{line}: {envelope}");
    (!is_cut_off).then(|| envelope["data"].take())
}

impl Shipper {
    /// Does whatever the card waits for. `progress` counts the times that it is found to have got further.
    pub fn step(&mut self, grid: &Grid, api: &Api, progress: &AtomicUsize) -> Option<()> {
        let Some(number) = self.card else {
            self.card = Some(answer(grid, "card new Work")?["card"]["number"].as_u64().unwrap() as u32);
            return Some(());
        };
        let card = self.seen(api.get(&format!("card/show?card={number}"))?);
        let step = json!([number, card["stage"], card["landed"], card["worktree"], card["queue"][0]["id"]]).to_string();
        if std::mem::replace(&mut self.last_step, step) != self.last_step {
            progress.fetch_add(1, SeqCst);
        }
        let line = match card["stage"].as_str().unwrap() {
            "close" => {
                self.closed.push(number);
                (self.card, self.reached) = (None, 0);
                return Some(());
            }
            _ if !card["hold"].is_null() => {
                // The one step that is never repeated unasked.
                assert_has(card["hold"]["message"].as_str().unwrap(), CUT_OFF_DEPLOY);
                let asked = grid.run(&format!("card land {number}"));
                assert!(asked.status == 1 || asked.stderr.contains("waits on a question: Deploy?"), "{asked:?}");
                return Some(());
            }
            "deliver" if card["queue"][0]["options"] == json!(["yes", "no"]) => {
                format!("queue answer {} yes", card["queue"][0]["id"].as_str().unwrap())
            }
            "inbox" => format!("card move {number} doing"),
            "doing" if card["worktree"].is_string() => {
                write(format!("{}/{number}.txt", card["worktree"].as_str().unwrap()), "work\n");
                format!("execution finish --card {number} --note ../note.md")
            }
            "review" => format!("review approve {number}"),
            "verify" => format!("card move {number} close"),
            _ => {
                std::thread::sleep(std::time::Duration::from_millis(20));
                return Some(());
            }
        };
        let reply = answer(grid, &line)?;
        if reply["card"].is_object() {
            self.seen(reply);
        }
        Some(())
    }

    fn seen(&mut self, mut reply: Value) -> Value {
        let card = reply["card"].take();
        let stage = STAGES.iter().position(|stage| card["stage"] == *stage).unwrap();
        assert!(stage >= self.reached, "it had reached {}: {card}", STAGES[self.reached]);
        self.reached = stage;
        card
    }
}
