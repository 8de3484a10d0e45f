//! When each schedule falls due, and sending its task then.

use std::{sync::Arc, time::Duration};

use croner::Cron;
use grid_core::{Millis, Refusal, network::Recurrence};
use jiff::{Timestamp, tz::TimeZone};

use crate::{daemon::Daemon, effects::RETRY_AFTER, sessions::LOOK_AT_CLOCK};

pub fn next_time(when: &Recurrence, now: Millis) -> Result<Millis, Refusal> {
    let wrong = |cause: String| {
        Refusal::usage(format!("`{}` is not a schedule: {cause}", when.cron), "write it as '0 9 * * 1-5'")
    };
    let zone = when.timezone.as_deref().map_or(Ok(TimeZone::UTC), |name| {
        TimeZone::get(name)
            .map_err(|_| Refusal::usage(format!("`{name}` is not a time zone"), "name one such as Europe/Paris"))
    })?;
    if when.cron.split_whitespace().count() > 5 {
        return Err(wrong("it has over five fields".into()));
    }
    let cron: Cron = when.cron.parse().map_err(|error: croner::errors::CronError| wrong(error.to_string()))?;
    let now = Timestamp::from_second(now / 1000).unwrap_or_default().to_zoned_datetime(zone);
    let next = cron.find_next_occurrence(&now, false).map_err(|_| wrong("it never falls due".into()))?;
    Ok(next.timestamp().as_millisecond())
}

impl Daemon {
    pub async fn keep_schedules(self: Arc<Self>) {
        loop {
            let changed = self.network.schedules_changed.notified();
            match self.store.read(|reader| reader.next_due()).ok().flatten().map(|at| at - grid_system::now()) {
                None => changed.await,
                Some(left @ 1..) => drop(
                    tokio::time::timeout(Duration::from_millis(left.unsigned_abs()).min(LOOK_AT_CLOCK), changed).await,
                ),
                Some(_) => match self.write(|txn| txn.send_due(next_time, grid_system::now())).await {
                    Ok(()) => self.changes.workspace.send_replace(()),
                    Err(refusal) => {
                        tracing::error!("{refusal}");
                        tokio::time::sleep(RETRY_AFTER).await;
                    }
                },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(cron: &str, zone: &str, after: &str) -> Result<String, String> {
        let when = Recurrence { cron: cron.into(), timezone: Some(zone.into()), task: String::new() };
        let next = next_time(&when, after.parse::<Timestamp>().unwrap().as_millisecond())
            .map_err(|refusal| refusal.message)?;
        Ok(Timestamp::from_millisecond(next).unwrap().to_string())
    }

    #[test]
    fn a_schedule_keeps_its_local_time() {
        assert_eq!(next("0 9 * * 1-5", "Europe/Paris", "2027-03-26T08:00:00Z").unwrap(), "2027-03-29T07:00:00Z");
        // An hour that is skipped still runs that day, and one that is repeated runs once.
        assert_eq!(next("30 2 * * *", "Europe/Paris", "2027-03-27T12:00:00Z").unwrap(), "2027-03-28T01:00:00Z");
        assert_eq!(next("30 2 * * *", "Europe/Paris", "2027-10-31T00:30:00Z").unwrap(), "2027-11-01T01:30:00Z");
        for (cron, zone) in
            [("* * * * * *", "UTC"), ("61 * * * *", "UTC"), ("0 0 30 2 *", "UTC"), ("* * * * *", "Mars/Olympus")]
        {
            assert!(next(cron, zone, "2027-01-01T00:00:00Z").is_err(), "{cron}");
        }
    }
}
