//! Rooms, where a message goes to every other member.

use grid_core::{
    Millis, Refusal,
    network::{About, Message, Party, Room, checked_name},
};
use rusqlite::params;

use super::{Answer, Post};
use crate::{Reader, Txn, reader::json};

impl Reader {
    /// The public ones and the party's own, or with a name just that one.
    pub fn rooms(&self, party: &Party, name: Option<&str>) -> Answer<Vec<Room>> {
        let sql = "SELECT id, name, is_public, (SELECT json_group_array(name) FROM members JOIN agents ON id = agent WHERE room = rooms.id)
                   FROM rooms WHERE (?2 IS NULL OR name = ?2)
                   AND (?1 IS NULL OR is_public OR EXISTS (SELECT 1 FROM members WHERE room = id AND agent = ?1)) ORDER BY name";
        self.rows(sql, params![party.id, name.map(str::trim)], |row| {
            Ok(Room { id: row.get(0)?, name: row.get(1)?, is_public: row.get(2)?, members: json(row, 3)? })
        })
    }

    fn seen_room(&self, party: &Party, name: &str) -> Answer<Room> {
        self.rooms(party, Some(name))?
            .pop()
            .ok_or_else(|| Refusal::not_found(format!("you have no room {name}"), "list the rooms"))
    }

    fn own_room(&self, party: &Party, name: &str) -> Answer<Room> {
        let room = self.seen_room(party, name)?;
        if party.id.is_some() && !room.members.contains(&party.name) {
            return Err(Refusal::contract(format!("you are not in the room {}", room.name), "join it first"));
        }
        Ok(room)
    }

    pub fn room(&self, party: &Party, name: &str, before: Option<i64>) -> Answer<(Room, Vec<Message>)> {
        self.own_room(party, name).and_then(|room| self.messages(room.id, before).map(|messages| (room, messages)))
    }
}

impl Txn<'_> {
    pub fn open_room(
        &self,
        party: &Party,
        name: &str,
        is_public: bool,
        members: &[String],
        now: Millis,
    ) -> Answer<Room> {
        let (id, name) = (self.open_thread(now)?, checked_name(name)?);
        if self.read.execute("INSERT OR IGNORE INTO rooms VALUES (?, ?, ?)", params![id, name, is_public])? == 0 {
            return Err(Refusal::contract(format!("there is already a room {name}"), "use it, or choose another name"));
        }
        members.iter().chain(party.id.map(|_| &party.name)).try_for_each(|member| self.seat(id, member))?;
        self.read.own_room(party, &name)
    }

    fn seat(&self, room: i64, agent: &str) -> Answer<()> {
        self.read.execute("INSERT OR IGNORE INTO members VALUES (?, ?)", [room, self.read.member(agent)?.id]).map(drop)
    }

    /// A member can add any agent, and any agent can add itself to a public room.
    pub fn add_to_room(&self, party: &Party, name: &str, agent: &str) -> Answer<Room> {
        let room = if agent == party.name { self.read.seen_room(party, name) } else { self.read.own_room(party, name) };
        self.seat(room?.id, agent).and_then(|()| self.read.own_room(party, name))
    }

    pub fn leave_room(&self, party: &Party, name: &str) -> Answer<()> {
        let room = self.read.own_room(party, name)?.id;
        self.read.execute("DELETE FROM members WHERE room = ? AND agent = ?", params![room, party.id]).map(drop)
    }

    pub fn post(&mut self, name: &str, post: &Post) -> Answer<Room> {
        let room = self.read.own_room(&post.from, name)?;
        let message = self.add_message(room.id, post, self.read.cause_of(post)?, false)?;
        let sql = "SELECT agent FROM members WHERE room = ? AND agent IS NOT ?";
        for agent in self.read.rows(sql, params![room.id, post.from.id], |row| Ok(row.get(0)?))? {
            self.deliver(agent, room.id, message, &About::Room { name: room.name.clone() })?;
        }
        Ok(room)
    }
}
