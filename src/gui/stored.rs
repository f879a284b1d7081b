//! What workspaces and preferences have in common: JSON with a version, written all or nothing.

use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::formats::Output;

/// A kind of file. Its version stands under `key`, which also marks the kind.
pub(super) struct Kind {
    pub key: &'static str,
    pub version: u64,
}

impl Kind {
    pub fn parse<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        let damaged = |error| Error::damaged(format!("its JSON cannot be read: {error}"));
        let all: Value = serde_json::from_str(&decode(bytes)).map_err(damaged)?;
        match all.get(self.key).and_then(Value::as_u64) {
            None | Some(0) => Err(Error::damaged(format!("it has no version under {:?}", self.key))),
            Some(version) if version > self.version => {
                Err(Error::unsupported(format!("version {version} of this kind of file"), "Use a later Texelscope"))
            }
            Some(_) => serde_json::from_value(all).map_err(damaged),
        }
    }

    pub fn write(&self, content: &impl Serialize, path: &Path, replace: bool) -> Result<()> {
        let unwritable =
            |error| Error::invalid(format!("it cannot be written: {error}"), "Rename the volume").in_file(path);
        let mut all = Map::from_iter([(self.key.to_owned(), self.version.into())]);
        all.extend(serde_json::to_value(content).and_then(serde_json::from_value::<Map<_, _>>).map_err(unwritable)?);
        Output::write_file(path, replace, |sink| Ok(writeln!(sink, "{:#}", Value::Object(all))?))
    }
}

/// A value that is stored as the command line spells it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Text<T>(pub T);

impl<T: std::fmt::Display> Serialize for Text<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de, T: std::str::FromStr<Err: std::fmt::Display>> serde::Deserialize<'de> for Text<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}
