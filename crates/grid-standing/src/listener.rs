//! Hearing of deliveries: from the daemon's stream, or by polling for as long as that gives no sign of life.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::Duration,
};

use grid_api::ReadInbox;
use grid_core::{Code, Refusal, network::Delivery};
use tokio::sync::mpsc;

use crate::Link;

const BETWEEN_STREAMS: Duration = Duration::from_millis(250);
const BETWEEN_POLLS: Duration = Duration::from_secs(2);

pub enum Heard {
    /// It may have been heard before.
    Delivery(Delivery),
    /// Whether the daemon answers, and if not why.
    Reach(Result<(), Refusal>),
    /// The daemon will have no more to do with this agent.
    Refused(Refusal),
}

pub fn listen(link: &Arc<Link>) -> mpsc::UnboundedReceiver<Heard> {
    let ((sender, heard), is_streaming) = (mpsc::unbounded_channel(), Arc::new(AtomicBool::new(false)));
    let (streamed, stream_link, streams) = (sender.clone(), link.clone(), is_streaming.clone());
    thread::spawn(move || {
        while !streamed.is_closed() {
            let take = |delivery: Option<Delivery>| {
                if !streams.swap(true, Ordering::Relaxed) {
                    let _ = streamed.send(Heard::Reach(Ok(())));
                }
                delivery.into_iter().for_each(|delivery| drop(streamed.send(Heard::Delivery(delivery))));
            };
            let _ = stream_link.client().and_then(|client| client.listen(0, take));
            thread::sleep(if streams.swap(false, Ordering::Relaxed) || stream_link.address.url.is_none() {
                BETWEEN_STREAMS
            } else {
                BETWEEN_POLLS
            });
        }
    });
    let link = link.clone();
    thread::spawn(move || {
        while !sender.is_closed() {
            thread::sleep(BETWEEN_POLLS);
            if !is_streaming.load(Ordering::Relaxed) {
                let _ = sender.send(match poll(&link, &sender) {
                    Err(refusal) if refusal.code != Code::Failure => Heard::Refused(refusal),
                    reach => Heard::Reach(reach),
                });
            }
        }
    });
    heard
}

fn poll(link: &Link, sender: &mpsc::UnboundedSender<Heard>) -> Result<(), Refusal> {
    let mut after = 0;
    while let deliveries @ [.., last] = &link.client()?.call(&ReadInbox { after })?.deliveries[..] {
        after = last.id;
        deliveries.iter().for_each(|delivery| drop(sender.send(Heard::Delivery(delivery.clone()))));
    }
    Ok(())
}
