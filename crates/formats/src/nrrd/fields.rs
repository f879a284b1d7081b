//! The lines of a NRRD header.

use std::collections::HashMap;

use crate::error::{Error, Result};
use crate::number::parse_integer;
use crate::{Input, text};

#[derive(Default)]
pub(super) struct Fields {
    values: HashMap<String, String>,
    /// The names that follow `data file: LIST`.
    pub listed_files: Vec<String>,
    pub holds_halves: bool,
    /// The key-value pairs that `texelscope_dump` writes, without their prefix.
    pub dump_keys: HashMap<String, String>,
    /// All the others.
    pub pairs: Vec<(String, String)>,
    /// In bytes, with the blank line that ends it.
    pub length: u64,
}

/// Every field has a spelling without spaces too.
fn key(name: &str) -> String {
    name.to_lowercase().split_whitespace().collect::<String>().replace("centerings", "centers")
}

/// A key may have a colon in it, but a colon and a space end the name of a field.
fn split_pair(line: &str) -> Option<(&str, &str)> {
    line.split_once(":=").filter(|(key, _)| !key.contains(": "))
}

impl Fields {
    pub fn read(input: &Input) -> Result<Self> {
        let (mut reader, mut fields) = (input.reader()?, Self::default());
        text::read_line(&mut reader, &mut fields.length)?;
        while let Some(line) = text::read_line(&mut reader, &mut fields.length)? {
            let line = line.trim();
            match line.split_once(':') {
                _ if line.is_empty() => break,
                _ if line.starts_with('#') => {}
                _ if line == super::HALF_LINE => fields.holds_halves = true,
                _ if let Some((name, value)) = split_pair(line) => match name.strip_prefix(super::dump::KEY_PREFIX) {
                    Some(name) => drop(fields.dump_keys.insert(name.to_owned(), value.trim().to_owned())),
                    None => fields.pairs.push((name.to_owned(), value.trim().to_owned())),
                },
                _ if fields.lists_files() => fields.listed_files.push(line.to_owned()),
                Some((name, value)) => {
                    let earlier = fields.values.insert(key(name), value.trim().to_owned());
                    if earlier.is_some_and(|earlier| earlier != value.trim()) {
                        return Err(Error::damaged(format!("the header gives {name:?} two different values")));
                    }
                }
                None => {
                    let start: String = line.chars().take(40).collect();
                    return Err(Error::damaged(format!("the header line {start:?} is cut short, or is not a field")));
                }
            }
        }
        Ok(fields)
    }

    pub fn lists_files(&self) -> bool {
        self.get("data file").and_then(|value| value.split_whitespace().next()) == Some("LIST")
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(&key(name)).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn require(&self, name: &str) -> Result<&str> {
        self.get(name).ok_or_else(|| Error::damaged(format!("the header is cut short, or has no {name:?} field")))
    }

    pub fn malformed(&self, name: &str) -> Error {
        Error::damaged(format!("the header's \"{name}: {}\" makes no sense here", self.get(name).unwrap_or_default()))
    }

    pub fn integer<T: TryFrom<i128>>(&self, name: &str) -> Result<Option<T>> {
        self.get(name).map(|value| parse_integer(value).ok_or_else(|| self.malformed(name))).transpose()
    }

    /// A field's words, quoted strings and vectors, without their quotes and brackets. Empty if it is absent.
    pub fn items(&self, name: &str) -> Vec<String> {
        let mut letters = self.get(name).unwrap_or_default().chars();
        let mut items = Vec::new();
        while let Some(first) = letters.find(|letter| !letter.is_whitespace()) {
            let (mut item, end) = match first {
                '"' => (String::new(), Some('"')),
                '(' => (String::new(), Some(')')),
                _ => (first.to_string(), None),
            };
            let is_inside = |letter: &char| end.map_or(!letter.is_whitespace(), |end| *letter != end);
            while let Some(letter) = letters.next().filter(is_inside) {
                let is_escape = letter == '\\' && letters.as_str().starts_with('"');
                item.extend(if is_escape { letters.next() } else { Some(letter) });
            }
            items.push(item);
        }
        items
    }

    /// One item for each of `count` axes, each `None` where the field is absent or says that it does not know.
    pub fn per_axis<T>(&self, name: &str, count: usize, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<Option<T>>> {
        let mut items = self.items(name);
        if ![0, count].contains(&items.len()) {
            return Err(self.malformed(name));
        }
        items.resize(count, String::new());
        let parse = |item: &String| match &*item.to_lowercase() {
            "" | "none" | "???" | "nan" => Ok(None),
            _ => parse(item).map(Some).ok_or_else(|| self.malformed(name)),
        };
        items.iter().map(parse).collect()
    }
}
