//! The values of a dump's keys.

use std::collections::HashMap;
use std::str::FromStr;

use crate::error::{Error, Result};

pub(super) fn hexadecimal(word: &str) -> Option<u32> {
    u32::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

pub(super) struct Keys(pub HashMap<String, String>);

impl Keys {
    pub fn list<T, const N: usize>(&self, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<[T; N]> {
        let text = self.0.get(name).ok_or_else(|| Error::damaged(format!("the dump has no texelscope_{name} key")))?;
        let values: Option<Vec<T>> = text.split_whitespace().map(parse).collect();
        values
            .and_then(|values| values.try_into().ok())
            .ok_or_else(|| Error::damaged(format!("the dump's texelscope_{name} cannot be {text:?}")))
    }

    pub fn one<T: FromStr>(&self, name: &str) -> Result<T> {
        self.list(name, |word| word.parse().ok()).map(|[value]| value)
    }
}
