//! From a line of output to its words and numbers.

use super::printed::Printed;
use crate::encoding::is_garbled;
use crate::error::{Error, Result};
use crate::number::FAULTY_CELLS;

/// Labels of numbers that say who printed a line.
pub(super) const COUNTERS: &[&str] =
    &["thread", "tid", "threadidx", "block", "blockidx", "idx", "index", "id", "sample", "i", "j", "k", "n"];
/// Labels of numbers that the texture did not return.
pub(super) const REFERENCES: &[&str] =
    &["expected", "expect", "want", "wanted", "host", "cpu", "ref", "reference", "error", "diff"];

/// Whatever ends them.
pub(super) fn split(text: &str) -> Vec<String> {
    text.replace('\0', "").replace("\r\n", "\n").split(['\n', '\r']).map(String::from).collect()
}

/// Without comments, arrows and typography.
pub(super) fn plain(line: &str) -> String {
    // East Asian keyboards type a full-width copy of ASCII.
    let narrow = |letter: char| match u32::from(letter) {
        wide @ 0xFF01..=0xFF5E => char::from((wide - 0xFEE0) as u8),
        _ => letter,
    };
    let line: String = line.chars().map(narrow).collect();
    let mut line = line.replace(['\u{2212}', '\u{2013}'], "-").replace(['\u{feff}', '\u{200b}', '\u{1a}'], "");
    for noise in ["->", "=>", "\u{2192}", "(ind)", "(snan)"] {
        line = line.replace(noise, " ");
    }
    // Within a line, a # may also be part of `thread #3`, or of Microsoft's `1.#INF`.
    let comment = line
        .match_indices('#')
        .map(|(i, _)| i)
        .filter(|&i| !FAULTY_CELLS.iter().any(|cell| line[i..].starts_with(cell)))
        .find(|&i| line[..i].trim().is_empty() || line[i + 1..].starts_with(' '));
    line.truncate(comment.into_iter().chain(line.find("//")).min().unwrap_or(line.len()));
    line
}

/// Without a leading `7:` or `[7]`, which says who printed it.
pub(super) fn without_counter(line: &str) -> &str {
    let line = line.trim_start_matches(' ');
    let split = line.strip_prefix('[').map_or_else(|| line.split_once(':'), |rest| rest.split_once(']'));
    split.filter(|(counter, _)| counter.trim().parse::<u64>().is_ok()).map_or(line, |(_, rest)| rest)
}

/// Dropping an empty field would move the values after it.
pub(super) fn refuse_gaps(line: &str) -> Result<()> {
    let is_blank = |letter: char| letter == '"' || (letter.is_whitespace() && letter != '\t');
    let fields = line.trim_matches(|letter| is_blank(letter) || matches!(letter, ',' | ';' | '\t'));
    let separator = [';', ',', '\t'].into_iter().find(|&separator| fields.contains(separator)).unwrap_or(',');
    if !fields.is_empty() && fields.split(separator).any(|field| field.trim_matches(is_blank).is_empty()) {
        return Err(Error::invalid(format!("a value is missing in {fields:?}"), "Fill it in, or remove the line"));
    }
    Ok(())
}

pub(super) fn number(text: &str) -> Result<Printed> {
    if is_garbled(text) {
        return Err(Error::invalid(format!("{text:?} has a letter that is not UTF-8"), "Save the file as UTF-8"));
    }
    Printed::parse(text).ok_or_else(|| {
        Error::invalid(
            format!("{text:?} is not a number"),
            "Write it as it was printed, such as 1.5, 2e-3, nan or 0x3F800000",
        )
    })
}

pub(super) struct Word {
    pub text: String,
    /// Counts the brackets before it, so that words in one pair of brackets share it.
    pub group: usize,
    pub is_bracketed: bool,
}

pub(super) fn words(line: &str, keep_commas: bool) -> Vec<Word> {
    let (mut words, mut depth) = (Vec::new(), 0);
    for (group, piece) in line.split_inclusive(['(', ')', '[', ']', '{', '}']).enumerate() {
        let is_break = |letter: char| {
            letter.is_whitespace() || "()[]{}<>;:=|\"'".contains(letter) || (letter == ',' && !keep_commas)
        };
        let texts = piece.split(is_break).map(|text| text.trim_matches(',')).filter(|text| !text.is_empty());
        words.extend(texts.map(|text| Word { text: text.to_owned(), group, is_bracketed: depth > 0 }));
        depth += if piece.ends_with(['(', '[', '{']) { 1 } else { -1 };
    }
    words
}

/// The words, with decimal commas turned into points where the line is clearly written with them. An observation has
/// at least `least` numbers.
pub(super) fn words_in_any_locale(line: &str, least: usize) -> Result<Vec<Word>> {
    let mut fields = words(line, true);
    let numbers = fields.iter().filter(|word| Printed::parse(&word.text.replacen(',', ".", 1)).is_some());
    let is_grouped = |word: &&Word| {
        let whole = word.text.split('.').next().unwrap_or_default();
        word.text.contains('.')
            && whole.split_once(',').is_some_and(|(_, rest)| rest.split(',').all(|part| part.len() == 3))
    };
    let has_points = fields.iter().any(|word| word.text.contains('.') && Printed::parse(&word.text).is_some());
    let (count, with_comma) = (numbers.clone().count(), numbers.clone().find(|word| word.text.contains(',')));
    let unclear = fields
        .iter()
        .find(is_grouped)
        .filter(|_| count + 1 >= least)
        .or(with_comma.filter(|_| count >= least && has_points));
    if let Some(word) = unclear {
        let cause = format!("the comma in {:?} could be a decimal mark, a thousands mark or a separator", word.text);
        return Err(Error::invalid(cause, "Use decimal points, and a space after each separating comma"));
    }
    if count < least || with_comma.is_none() {
        return Ok(words(line, false));
    }
    fields.iter_mut().for_each(|word| word.text = word.text.replacen(',', ".", 1));
    Ok(fields)
}

/// A number, and the name that stands before it or above it.
#[derive(Clone)]
pub(super) struct Field {
    pub label: String,
    pub printed: Printed,
    pub group: Option<usize>,
}

/// The numbers among some words, each with the name before it.
pub(super) fn fields(words: &[Word]) -> Vec<Field> {
    let (mut fields, mut label) = (Vec::new(), String::new());
    for (i, word) in words.iter().enumerate() {
        let Some(printed) = Printed::parse(&word.text) else {
            label = word.text.to_lowercase();
            continue;
        };
        // A name covers a whole bracketed list.
        let goes_on = word.is_bracketed && words.get(i + 1).is_some_and(|next| next.group == word.group);
        let label = if goes_on { label.clone() } else { std::mem::take(&mut label) };
        fields.push(Field { label, printed, group: word.is_bracketed.then_some(word.group) });
    }
    fields
}

/// The other words, in lower case.
pub(super) fn names(words: &[Word]) -> Vec<String> {
    words.iter().filter(|word| Printed::parse(&word.text).is_none()).map(|word| word.text.to_lowercase()).collect()
}

/// Passing over a broken number would move the values after it.
pub(super) fn refuse_broken(words: &[Word]) -> Result<()> {
    let looks_numeric = |name: &&String| {
        name.trim_start_matches(['-', '+', '.', '\u{fffd}']).starts_with(|letter: char| letter.is_ascii_digit())
    };
    words.iter().map(|word| &word.text).filter(looks_numeric).try_for_each(|text| number(text).map(drop))
}
