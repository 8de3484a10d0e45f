//! Who is on the network.

use grid_core::{
    Millis, Refusal,
    network::{AskKind, Party, Profile},
};
use rusqlite::{Params, params};

use super::Answer;
use crate::{Reader, Txn, reader::json, txn::to_json};

#[derive(Clone, Debug)]
pub struct Member {
    pub id: i64,
    pub key: String,
    pub profile: Profile,
    pub is_claimed: bool,
}

impl Member {
    pub fn party(&self) -> Party {
        Party { id: Some(self.id), name: self.profile.name.clone() }
    }
}

impl Reader {
    fn members_where(&self, clause: &str, params: impl Params) -> Answer<Vec<Member>> {
        self.rows(&format!("SELECT id, key, profile, is_claimed FROM agents WHERE {clause}"), params, |row| {
            Ok(Member { id: row.get(0)?, key: row.get(1)?, profile: json(row, 2)?, is_claimed: row.get(3)? })
        })
    }

    pub fn members(&self) -> Answer<Vec<Member>> {
        self.members_where("1 ORDER BY name", [])
    }

    pub fn member_with_key(&self, key: &str) -> Answer<Option<Member>> {
        Ok(self.members_where("key = ?", [key])?.pop())
    }

    pub fn member(&self, name: &str) -> Answer<Member> {
        let found = self.members_where("name = ?", [name.trim()])?.pop();
        found.ok_or_else(|| Refusal::not_found(format!("no agent is named {name}"), "find one with grid agent search"))
    }
}

impl Txn<'_> {
    pub fn invite(&self, digest: &str, now: Millis, expires_at: Millis) -> Answer<()> {
        self.read.execute("DELETE FROM invitations WHERE expires_at < ?", [now])?;
        self.read.execute("INSERT INTO invitations VALUES (?, ?)", params![digest, expires_at]).map(drop)
    }

    /// A new key needs an invitation, and so does one that would stop waiting to be claimed.
    pub fn register(
        &self,
        key: &str,
        profile: &Profile,
        is_autonomous: bool,
        invitation: &str,
        now: Millis,
    ) -> Answer<Member> {
        let sql = "DELETE FROM invitations WHERE digest = ? AND expires_at >= ?";
        let (is_invited, known) =
            (self.read.execute(sql, params![invitation, now])? > 0, self.read.member_with_key(key)?);
        if known.is_none() && !is_invited {
            let fix =
                "ask its owner to run grid agent invite, and set GRID_INVITE to the code; each works once, for a day";
            return Err(Refusal::contract("joining this daemon needs an invitation", fix));
        }
        if self.read.member(&profile.name).is_ok_and(|holder| holder.key != key) {
            let fix = format!("choose another name, or have the owner run grid agent rm '{}'", profile.name);
            return Err(Refusal::contract(format!("an agent with another key is already named {}", profile.name), fix));
        }
        let is_claimed = known.is_some_and(|known| known.is_claimed) || (is_invited && is_autonomous);
        self.read.execute(
            "INSERT INTO agents VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT (key) DO UPDATE SET name = ?2, profile = ?3, is_claimed = ?4",
            params![key, profile.name, to_json(profile)?, is_claimed],
        )?;
        let member = self.read.member(&profile.name)?;
        if is_claimed {
            self.read.execute("DELETE FROM asks WHERE agent = ? AND kind = 'claim'", [member.id])?;
        } else {
            self.ask(member.id, AskKind::Claim, &format!("Let this agent onto the network? Its key is {key}."), &[])?;
        }
        Ok(member)
    }

    /// Its open tasks fail, so that nobody waits on them. What it said stays.
    pub fn dismiss(&mut self, member: &Member, now: Millis) -> Answer<()> {
        self.abandon_tasks(member, now)?;
        for table in ["deliveries", "members", "schedules", "asks"] {
            self.read.execute(&format!("DELETE FROM {table} WHERE agent = ?"), [member.id])?;
        }
        self.own.woken.push(member.id);
        self.read.execute("DELETE FROM agents WHERE id = ?", [member.id]).map(drop)
    }
}
