//! The `Key = value` lines of a MetaImage header.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::{Input, text};

/// This key ends the header.
pub(super) const DATA_FILE: &str = "ElementDataFile";

/// The keys that MetaIO defines for an image, in lower case. Any other is the user's.
const STANDARD: &str = "objecttype objectsubtype transformtype ndims name id parentid color compresseddata \
    compresseddatasize binarydata binarydatabyteordermsb elementbyteordermsb position offset origin orientation \
    rotation transformmatrix centerofrotation distanceunits anatomicalorientation elementspacing dimsize headersize \
    sequenceid imageposition elementmin elementmax elementnumberofchannels elementsize elementnbits elementtype \
    elementtointensityfunctionslope elementtointensityfunctionoffset elementorigin elementdirection elementdatafile";

pub(super) fn is_standard(key: &str) -> bool {
    STANDARD.split(' ').any(|known| known.eq_ignore_ascii_case(key))
}

/// The key in lower case, and the value. MetaIO takes a colon for the equals sign too.
fn split(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(['=', ':'])?;
    Some((key.trim().to_lowercase(), value.trim()))
}

pub(super) fn recognises(input: &Input) -> bool {
    let head = input.head_text();
    let lines = head.lines().take_while(|line| !line.contains('\0'));
    lines.filter_map(split).any(|(key, _)| key == "ndims" || key == "dimsize")
}

#[derive(Default)]
pub(super) struct Fields {
    values: HashMap<String, String>,
    /// The names that follow `ElementDataFile = LIST`.
    pub listed_files: Option<Vec<String>>,
    /// Those that are not standard, as they are spelled.
    pub pairs: Vec<(String, String)>,
    /// In bytes.
    pub length: u64,
}

impl Fields {
    pub fn read(input: &Input) -> Result<Self> {
        let (mut reader, mut fields) = (input.reader()?, Self::default());
        while fields.get(DATA_FILE).is_none() {
            let line = text::read_line(&mut reader, &mut fields.length)?.filter(|line| !line.contains('\0'));
            let Some(line) = line else { break };
            fields.values.extend(split(&line).map(|(key, value)| (key, value.to_owned())));
            let pair = line.split_once(['=', ':']).map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()));
            fields
                .pairs
                .extend(pair.filter(|(key, _)| !is_standard(key) && !key.is_empty() && !key.starts_with(['#', '/'])));
        }
        if let Some(kind) = fields.get("ObjectType").filter(|kind| !kind.eq_ignore_ascii_case("Image")) {
            return Err(Error::unsupported(format!("a MetaIO object of type {kind:?}"), "Open an image"));
        }
        let first_word = fields.require(DATA_FILE)?.split_whitespace().next();
        if first_word.is_some_and(|word| word.eq_ignore_ascii_case("LIST")) {
            let names = fields.listed_files.insert(Vec::new());
            while let Some(line) = text::read_line(&mut reader, &mut fields.length)? {
                names.extend(Some(line.trim().to_owned()).filter(|name| !name.is_empty() && !name.starts_with('#')));
            }
        }
        Ok(fields)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(&name.to_lowercase()).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn require(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| Error::damaged(format!("the header is cut short, or has no {name}")))
    }

    pub fn malformed(&self, name: &str) -> Error {
        Error::damaged(format!("the header's \"{name} = {}\" makes no sense here", self.get(name).unwrap_or_default()))
    }

    /// The words of a value, up to any comment.
    pub fn words(&self, name: &str) -> impl Iterator<Item = &str> {
        let words = self.get(name).unwrap_or_default().split_whitespace();
        words.take_while(|word| !word.starts_with(['#', '/']))
    }

    /// `count` values under the first of these names that is there.
    pub fn list<T>(&self, names: &[&str], count: usize, parse: impl Fn(&str) -> Option<T>) -> Result<Option<Vec<T>>> {
        let Some(name) = names.iter().find(|name| self.get(name).is_some()) else { return Ok(None) };
        let values: Option<Vec<T>> =
            self.words(name).take(count).map(|word| parse(word.trim_end_matches(','))).collect();
        values.filter(|values| values.len() == count).map(Some).ok_or_else(|| self.malformed(name))
    }

    pub fn one<T>(&self, names: &[&str], parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
        Ok(self.list(names, 1, parse)?.and_then(|mut values| values.pop()))
    }

    pub fn flag(&self, names: &[&str]) -> Result<Option<bool>> {
        self.one(names, |word| match &*word.to_lowercase() {
            "true" | "t" | "1" => Some(true),
            "false" | "f" | "0" => Some(false),
            _ => None,
        })
    }
}
