//! A small array, from numbers as a program's source or a printout has them.

use serde::{Deserialize, Serialize};

use super::stored::Text;
use crate::error::{Error, Result};
use crate::present::numbers::computed;
use crate::present::parse;
use crate::{DataType, Header, Size, Volume};

const LONGEST: usize = 1 << 20;

/// It is part of a workspace's format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Pasted {
    pub text: String,
    pub dtype: Text<DataType>,
}

/// Slices, of rows, of values.
type Nested = Vec<Vec<Vec<f64>>>;

/// Without comments, and without a declaration or a call around the outermost brackets.
fn bare(text: &str) -> String {
    let without_comment =
        |line: &str| line.split("//").flat_map(|part| part.split('#')).next().unwrap_or("").to_owned();
    let text = text.lines().map(without_comment).collect::<Vec<_>>().join("\n").replace('{', "[").replace('}', "]");
    let text = text.rfind(']').map_or(&text[..], |last| &text[..=last]);
    let text = text.split_once('=').map_or(text, |(_, value)| value);
    text[text.find('[').unwrap_or(0)..].to_owned()
}

fn rows<'a>(parts: impl Iterator<Item = &'a str>) -> Result<Vec<Vec<f64>>> {
    let is_filler = |letter: char| letter.is_whitespace() || ",;[]".contains(letter);
    parts.map(|part| part.trim_matches(is_filler)).filter(|part| !part.is_empty()).map(parse::numbers).collect()
}

/// Nested brackets say where rows and slices end, whatever the lines. Otherwise lines do, and empty lines.
fn nested(text: &str) -> Result<Nested> {
    let text = bare(text);
    let (mut depth, mut deepest, mut slices) = (0, 0, vec![String::new()]);
    for letter in text.chars() {
        depth += i32::from(letter == '[') - i32::from(letter == ']');
        deepest = deepest.max(depth);
        slices.last_mut().into_iter().for_each(|slice| slice.push(letter));
        if letter == ']' && depth == 1 && deepest == 3 {
            slices.push(String::new());
        }
    }
    let mut all: Nested = match deepest {
        _ if depth != 0 => return Err(Error::invalid("a bracket is not closed", "Paste the whole array")),
        4.. => return Err(Error::invalid("the array has more than three dimensions", "Paste one volume of it")),
        2 | 3 => slices.iter().map(|slice| rows(slice.split(']'))).collect::<Result<_>>()?,
        _ => {
            let lines: Vec<&str> = text.lines().collect();
            lines
                .split(|line| line.trim().is_empty())
                .map(|slice| rows(slice.iter().copied()))
                .collect::<Result<_>>()?
        }
    };
    all.retain(|slice| !slice.is_empty());
    Ok(all)
}

impl Pasted {
    pub fn volume(&self) -> Result<Volume> {
        if self.text.len() > LONGEST {
            return Err(Error::invalid("that is too much to paste", "Save it as a NumPy file, and open that"));
        }
        let (all, dtype) = (nested(&self.text)?, self.dtype.0);
        let first = all.first().ok_or_else(|| Error::invalid("there are no numbers", "Give a row on each line"))?;
        let size = Size::new(first[0].len(), first.len(), all.len());
        if let Some((number, row)) = (1..).zip(all.iter().flatten()).find(|(_, row)| row.len() != size.x) {
            let cause = format!("row {number} has {} values, but the first has {}", row.len(), size.x);
            return Err(Error::invalid(cause, "Make every row as long, on a line of its own"));
        }
        if let Some((number, slice)) = (1..).zip(&all).find(|(_, slice)| slice.len() != size.y) {
            let cause = format!("slice {number} has {} rows, but the first has {}", slice.len(), size.y);
            return Err(Error::invalid(cause, "Leave an empty line between slices only"));
        }
        let values: Vec<f64> = all.into_iter().flatten().flatten().collect();
        let is_held = |value: f64| match dtype.nearest(value) {
            held if dtype.is_float() => held.is_finite() == value.is_finite(),
            held => held == value,
        };
        if let Some(&value) = values.iter().find(|&&value| !is_held(value)) {
            return Err(Error::invalid(format!("{dtype} cannot hold {}", computed(value)), "Choose another type"));
        }
        let mut bytes = vec![0; values.len() * dtype.bytes()];
        dtype.encode(&values, &mut bytes);
        Volume::from_bytes(Header::new(size, dtype), &bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, dtype: DataType) -> Result<Volume> {
        Pasted { text: text.into(), dtype: Text(dtype) }.volume()
    }

    #[test]
    fn one_array_is_the_same_however_it_was_written() {
        let spellings = [
            "1 2 3\n4 5 6\n\n7 8 9\n10 11 12\n",
            "\u{feff}1\t2\t3\r\n4\t5\t6\r\n \r\n\r\n7;8;9\r\n10,11,12,\r\n",
            "float a[2][2][3] = {{{1.f, 2.f, 3.f}, {4, 5, 6}}, // z = 0\n {{7, 8, 9},\n\n {10, 11, 12},}};",
            "array([[[ 1.,  2.,\n 3.],\n [ 4.,  5.,  6.]],\n\n [[ 7.,  8.,  9.],\n [10., 11., 12.]]], dtype=float32)",
            "[[[ 1  2  3]\n  [ 4  5  6]]\n\n [[ 7  8  9]\n  [10 11 12]]]",
        ];
        for text in spellings {
            let volume = read(text, DataType::U8).unwrap();
            assert_eq!(
                (volume.header().size, volume.bytes()),
                (Size::new(3, 2, 2), &Vec::from_iter(1..=12)[..]),
                "{text}"
            );
        }
        for text in ["char m[] = {\n 1, 2,\n 3, 4\n};", "[[1, 2], [3, 4]]", "[1 2]\n[3 4]"] {
            assert_eq!(read(text, DataType::F32).unwrap().header().size, Size::new(2, 2, 1), "{text}");
        }
    }

    #[test]
    fn what_makes_no_array_is_named() {
        let cases = [
            ("", "no numbers"),
            ("1 2\n3", "row 2 has 1"),
            ("1\n2\n\n3", "slice 2 has 1"),
            ("1,,2", "missing"),
            ("[1, ..., 9]", "not a number"),
            ("[[1, 2], [3]", "not closed"),
            ("[[[[1]]]]", "three dimensions"),
            ("1.5", "cannot hold 1.5"),
            ("256", "cannot hold 256"),
        ];
        for (text, cause) in cases {
            assert!(read(text, DataType::U8).unwrap_err().to_string().contains(cause), "{text}");
        }
    }
}
