//! The zip of parts that an office file is.

use std::{
    cell::Cell,
    collections::BTreeMap,
    io::{Cursor, Read, Write},
};

use grid_core::Refusal;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use crate::{damaged, xml};

pub const FILE_CAP_BYTES: u64 = 256 << 20;
const XML_CAP_BYTES: u64 = 512 << 20;

pub struct Package<'a> {
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// Each part's name and checksum.
    pub parts: BTreeMap<String, u32>,
    /// The new text of each part that has changed, or none for one that has gone.
    pub changed: BTreeMap<String, Option<String>>,
    room: Cell<u64>,
}

pub struct Relation {
    pub id: String,
    /// The last word of its type, such as `worksheet`.
    pub kind: String,
    pub part: String,
}

/// The part that lists what this one refers to.
pub fn relations_part(part: &str) -> String {
    let (folder, name) = part.split_at(part.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}_rels/{name}.rels")
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Refusal> {
        let (mut zip, mut parts) = (ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, BTreeMap::new());
        for index in 0..zip.len() {
            let file = zip.by_index_raw(index).map_err(damaged)?;
            if parts.insert(file.name().map_err(damaged)?.into(), file.crc32()).is_some() {
                return Err(damaged("it has two parts of one name"));
            }
        }
        Ok(Self { zip, parts, changed: BTreeMap::new(), room: XML_CAP_BYTES.into() })
    }

    pub fn has(&self, part: &str) -> bool {
        self.changed.get(part).map_or(self.parts.contains_key(part), Option::is_some)
    }

    pub fn text(&self, part: &str) -> Result<String, Refusal> {
        if let Some(Some(text)) = self.changed.get(part) {
            return Ok(text.clone());
        }
        let (mut zip, mut text) = (self.zip.clone(), String::new());
        let file = zip.by_name(part).map_err(|error| damaged(format!("{part}: {error}")))?;
        let size = file.size();
        let room = self.room.get().checked_sub(size).ok_or_else(|| {
            Refusal::contract("the file unpacks to over the limit of 512 MiB", "split it into smaller files")
        })?;
        self.room.set(room);
        text.reserve(size as usize);
        file.take(size + 1).read_to_string(&mut text).map_err(|error| damaged(format!("{part}: {error}")))?;
        Ok(text)
    }

    /// Lets `change` splice a part.
    pub fn change<T>(
        &mut self,
        part: &str,
        change: impl FnOnce(roxmltree::Node, &mut xml::Splices) -> Result<T, Refusal>,
    ) -> Result<T, Refusal> {
        let (text, mut splices) = (self.text(part)?, xml::Splices::default());
        let result = change(xml::parse(&text)?.root_element(), &mut splices)?;
        self.changed.extend(splices.applied(&text).map(|text| (part.into(), Some(text))));
        Ok(result)
    }

    /// The parts that this one refers to. With no name, those that the package itself does.
    pub fn relations(&self, part: &str) -> Result<Vec<Relation>, Refusal> {
        if !self.has(&relations_part(part)) {
            return Ok(Vec::new());
        }
        let text = self.text(&relations_part(part))?;
        let relation = |node: roxmltree::Node| {
            let target = node.attribute("Target").filter(|_| node.attribute("TargetMode") != Some("External"))?;
            let mut path: Vec<_> = part.split('/').filter(|_| !target.starts_with('/')).collect();
            path.pop();
            for step in target.split('/').filter(|step| !matches!(*step, "" | ".")) {
                if step == ".." { _ = path.pop() } else { path.push(step) }
            }
            let kind = node.attribute("Type")?.rsplit('/').next()?.into();
            Some(Relation { id: node.attribute("Id")?.into(), kind, part: path.join("/") })
        };
        Ok(xml::all(xml::parse(&text)?.root(), "Relationship").filter_map(relation).collect())
    }

    pub fn main_part(&self) -> Result<String, Refusal> {
        let main = self.relations("")?.into_iter().find(|relation| relation.kind == "officeDocument");
        main.map(|relation| relation.part).ok_or_else(|| damaged("it holds no document"))
    }

    pub fn save(mut self) -> Result<Vec<u8>, Refusal> {
        let mut out = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..self.zip.len() {
            let file = self.zip.by_index_raw(index).map_err(damaged)?;
            let name = String::from(file.name().map_err(damaged)?);
            match self.changed.get(&name) {
                None => out.raw_copy_file(file).map_err(damaged)?,
                Some(None) => {}
                Some(Some(text)) => {
                    out.start_file(name, SimpleFileOptions::default().compression_level(Some(2))).map_err(damaged)?;
                    out.write_all(text.as_bytes()).map_err(damaged)?;
                }
            }
        }
        Ok(out.finish().map_err(damaged)?.into_inner())
    }
}
