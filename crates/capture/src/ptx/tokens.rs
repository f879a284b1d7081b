//! PTX as words, strings and punctuation, without its comments.

use texelscope_core::error::{Error, Result};

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.bytes().next().is_some_and(is_in_word)
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%' | b'.') || !byte.is_ascii()
}

pub fn malformed(source: &str, at: usize, what: &str) -> Error {
    let line = source.bytes().take(at).filter(|&byte| byte == b'\n').count() + 1;
    Error::inconsistent(format!("line {line} of its PTX {what}"), "Build it again")
}

pub fn tokens(source: &str) -> Result<Vec<Token<'_>>> {
    let (bytes, mut tokens, mut at) = (source.as_bytes(), Vec::new(), 0);
    while at < bytes.len() {
        let (start, rest) = (at, &source[at..]);
        match &bytes[at..] {
            [b'/', b'/', ..] => at += rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] => {
                at +=
                    4 + rest[2..].find("*/").ok_or_else(|| malformed(source, at, "opens a comment that never ends"))?;
            }
            [byte, ..] if byte.is_ascii_whitespace() => at += 1,
            [b'"', ..] => {
                at += 1;
                while *bytes.get(at).ok_or_else(|| malformed(source, start, "opens a string that never ends"))? != b'"'
                {
                    at += if bytes[at] == b'\\' { 2 } else { 1 };
                }
                at += 1;
                tokens.push(Token { text: &source[start..at], start });
            }
            _ => {
                // Two colons join the parts of a word such as `.shared::cta`, and one ends a label.
                while bytes.get(at).is_some_and(|&byte| is_in_word(byte)) {
                    at += if bytes[at + 1..].starts_with(b"::") { 3 } else { 1 };
                }
                at = at.max(start + 1);
                tokens.push(Token { text: &source[start..at], start });
            }
        }
    }
    Ok(tokens)
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += i64::from(matches!(token.text, "(" | "[" | "{")) - i64::from(matches!(token.text, ")" | "]" | "}"));
        depth <= 0
    };
    Some(open + tokens.get(open..)?.iter().position(closes)?)
}

/// Splits at each comma that is in no brackets.
pub fn operands<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<&'t [Token<'a>]> {
    let mut depth = 0;
    let separates = |token: &Token| {
        depth += i64::from(matches!(token.text, "(" | "[" | "{")) - i64::from(matches!(token.text, ")" | "]" | "}"));
        depth == 0 && token.text == ","
    };
    tokens.split(separates).collect()
}
