//! Coordinates and values, from whatever a kernel printed or a spreadsheet saved.

use std::path::Path;

use super::printed::Printed;
use crate::encoding::{decode, is_garbled};
use crate::error::{Error, Result};
use crate::number::FAULTY_CELLS;
use crate::volume::Coordinate;

const SHAPE: &str = "Print x, y and z and then 1 to 4 values, as in tex3D(1.5, 2.5, 0.5) = 300";
/// Labels of numbers that say who printed a line.
const COUNTERS: &[&str] =
    &["thread", "tid", "threadidx", "block", "blockidx", "idx", "index", "id", "sample", "i", "j", "k", "n"];
/// Labels of numbers that the texture did not return.
const REFERENCES: &[&str] =
    &["expected", "expect", "want", "wanted", "host", "cpu", "ref", "reference", "error", "diff"];

/// A coordinate, and the values that a kernel printed for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// The coordinate that the user believes was passed.
    pub at: Coordinate,
    pub(super) got: Vec<Printed>,
}

impl Observation {
    /// `got` is one to four values exactly as printed, since their digits say how close a match must be.
    pub fn new(at: Coordinate, got: &str) -> Result<Self> {
        let line = plain(got);
        refuse_gaps(&line)?;
        let got = words(&line, false).into_iter().map(|word| number(&word.text)).collect::<Result<_>>()?;
        Self::of(at, got)
    }

    fn of(at: Coordinate, got: Vec<Printed>) -> Result<Self> {
        match got.len() {
            1..=4 => Ok(Self { at, got }),
            count => Err(Error::invalid(format!("a fetch returns 1 to 4 values, not {count}"), SHAPE)),
        }
    }

    /// The values as they were printed.
    pub fn got(&self) -> Vec<&str> {
        self.got.iter().map(|printed| printed.text.as_str()).collect()
    }
}

/// The observations in some lines of output.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Transcript {
    /// One for each line that has a coordinate and values.
    pub observations: Vec<Observation>,
    /// The numbers, from 1, of lines of other text that were passed over.
    pub skipped: Vec<usize>,
}

impl Transcript {
    /// Reads a text file, in UTF-8 or UTF-16.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        std::fs::read(path)
            .map_err(Error::from)
            .and_then(|bytes| Self::from_bytes(&bytes))
            .map_err(|error| error.in_file(path))
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let text = decode(bytes);
        // Its ASCII survives among the zeros, but a minus sign of typography would be lost.
        let is_stray = |letter: char| letter.is_control() && !"\0\t\n\r\u{1a}\u{1b}".contains(letter);
        if text.contains('\0') && (is_garbled(&text) || text.contains(is_stray)) {
            return Err(Error::invalid("it is binary, or UTF-16 with no byte-order mark", "Save it as UTF-8 text"));
        }
        Self::parse(&text)
    }

    /// Takes lines such as `tex3D(1.5, 2.5, 0.5) = 300`, `x=1.5 y=2.5 z=0.5 v=300` or `1.5,2.5,0.5,300`,
    /// and a heading that names the columns x, y and z. A line that could be misread is an error.
    pub fn parse(text: &str) -> Result<Self> {
        let (mut transcript, mut heading) = (Self::default(), None);
        for (number, line) in (1..).zip(text.replace('\0', "").replace("\r\n", "\n").split(['\n', '\r'])) {
            let located = |error| match error {
                Error::Invalid { cause, fix } => Error::invalid(format!("line {number}: {cause}"), fix),
                error => error,
            };
            match read_line(without_counter(&plain(line)), &mut heading).map_err(located)? {
                Some(observation) => {
                    let usual = transcript.observations.first().map_or(observation.got.len(), |first| first.got.len());
                    if observation.got.len() != usual {
                        let cause = format!("it has {} values, and earlier lines have {usual}", observation.got.len());
                        return Err(located(Error::invalid(cause, "Remove whatever is not a fetch's result")));
                    }
                    transcript.observations.push(observation);
                }
                None if line.contains(|letter: char| letter.is_ascii_digit()) => transcript.skipped.push(number),
                None => {}
            }
        }
        if transcript.observations.is_empty() {
            return Err(Error::invalid("no line has a coordinate and a value", SHAPE));
        }
        Ok(transcript)
    }
}

/// Without comments, arrows and typography.
fn plain(line: &str) -> String {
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
fn without_counter(line: &str) -> &str {
    let line = line.trim_start_matches(' ');
    let split = line.strip_prefix('[').map_or_else(|| line.split_once(':'), |rest| rest.split_once(']'));
    split.filter(|(counter, _)| counter.trim().parse::<u64>().is_ok()).map_or(line, |(_, rest)| rest)
}

/// Dropping an empty field would move the values after it.
fn refuse_gaps(line: &str) -> Result<()> {
    let is_blank = |letter: char| letter == '"' || (letter.is_whitespace() && letter != '\t');
    let fields = line.trim_matches(|letter| is_blank(letter) || matches!(letter, ',' | ';' | '\t'));
    let separator = [';', ',', '\t'].into_iter().find(|&separator| fields.contains(separator)).unwrap_or(',');
    if !fields.is_empty() && fields.split(separator).any(|field| field.trim_matches(is_blank).is_empty()) {
        return Err(Error::invalid(format!("a value is missing in {fields:?}"), "Fill it in, or remove the line"));
    }
    Ok(())
}

fn number(text: &str) -> Result<Printed> {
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

struct Word {
    text: String,
    /// Counts the brackets before it, so that words in one pair of brackets share it.
    group: usize,
    is_bracketed: bool,
}

fn words(line: &str, keep_commas: bool) -> Vec<Word> {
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

/// The words, with decimal commas turned into points where the line is clearly written with them.
fn words_in_any_locale(line: &str) -> Result<Vec<Word>> {
    let mut fields = words(line, true);
    let numbers = fields.iter().filter(|word| Printed::parse(&word.text.replacen(',', ".", 1)).is_some());
    let is_grouped = |word: &&Word| {
        let whole = word.text.split('.').next().unwrap_or_default();
        word.text.contains('.')
            && whole.split_once(',').is_some_and(|(_, rest)| rest.split(',').all(|part| part.len() == 3))
    };
    let has_points = fields.iter().any(|word| word.text.contains('.') && Printed::parse(&word.text).is_some());
    let (count, with_comma) = (numbers.clone().count(), numbers.clone().find(|word| word.text.contains(',')));
    let unclear =
        fields.iter().find(is_grouped).filter(|_| count >= 3).or(with_comma.filter(|_| count >= 4 && has_points));
    if let Some(word) = unclear {
        let cause = format!("the comma in {:?} could be a decimal mark, a thousands mark or a separator", word.text);
        return Err(Error::invalid(cause, "Use decimal points, and a space after each separating comma"));
    }
    if count < 4 || with_comma.is_none() {
        return Ok(words(line, false));
    }
    fields.iter_mut().for_each(|word| word.text = word.text.replacen(',', ".", 1));
    Ok(fields)
}

/// A number, and the name that stands before it or above it.
struct Field {
    label: String,
    printed: Printed,
    group: Option<usize>,
}

/// Where the labels x, y and z are, or u, v and w.
fn find_axes<'a>(labels: impl Iterator<Item = &'a String> + Clone) -> Option<[usize; 3]> {
    [["x", "y", "z"], ["u", "v", "w"]].into_iter().find_map(|names| {
        let [x, y, z] = names.map(|name| labels.clone().position(|label| label == name));
        Some([x?, y?, z?])
    })
}

/// `None` for a line that is no observation. A heading is kept for the lines below it.
fn read_line(line: &str, heading: &mut Option<Vec<String>>) -> Result<Option<Observation>> {
    let words = words_in_any_locale(line)?;
    let (mut fields, mut names, mut label) = (Vec::new(), Vec::new(), String::new());
    for (i, word) in words.iter().enumerate() {
        let Some(printed) = Printed::parse(&word.text) else {
            label = word.text.to_lowercase();
            names.push(label.clone());
            continue;
        };
        // A name covers a whole bracketed list.
        let goes_on = word.is_bracketed && words.get(i + 1).is_some_and(|next| next.group == word.group);
        let label = if goes_on { label.clone() } else { std::mem::take(&mut label) };
        fields.push(Field { label, printed, group: word.is_bracketed.then_some(word.group) });
    }
    if fields.is_empty() {
        if find_axes(names.iter()).is_some() {
            *heading = Some(names);
        }
        return Ok(None);
    }
    let is_table = names.is_empty();
    let follows_heading = heading.as_ref().is_some_and(|names| names.len() == words.len()) && fields.len() >= 3;
    if let Some(columns) = heading.as_ref().filter(|columns| columns.len() == words.len() && fields.len() >= 2) {
        let needed = find_axes(columns.iter()).into_iter().flatten();
        needed.map(|column| &words[column].text).try_for_each(|text| number(text).map(drop))?;
    }
    if fields.len() < 3 && !is_table {
        return Ok(None);
    }
    refuse_gaps(line)?;
    let looks_numeric = |name: &&String| {
        name.trim_start_matches(['-', '+', '.', '\u{fffd}']).starts_with(|letter: char| letter.is_ascii_digit())
    };
    let last_number = words.iter().rposition(|word| Printed::parse(&word.text).is_some()).unwrap_or_default();
    let first_number = words.iter().position(|word| Printed::parse(&word.text).is_some()).unwrap_or_default();
    let inner = words[first_number..(last_number + 2).min(words.len())].iter().map(|word| &word.text);
    inner.filter(looks_numeric).try_for_each(|text| number(text).map(drop))?;

    if let Some(columns) = heading.as_ref().filter(|_| follows_heading) {
        let numeric = columns.iter().zip(&words).filter(|(_, word)| Printed::parse(&word.text).is_some());
        fields.iter_mut().zip(numeric).for_each(|(field, (name, _))| field.label = name.clone());
    } else if let Some(columns) = heading.as_ref().filter(|columns| is_table && columns.len() < fields.len()) {
        let cause = format!("it has {} numbers, and the heading has {} names", fields.len(), columns.len());
        return Err(Error::invalid(cause, "Name every column, or remove the heading"));
    }
    fields.retain(|field| !REFERENCES.contains(&&*field.label));
    let bracketed = (0..fields.len().saturating_sub(3)).rev().find(|&i| {
        let group = fields[i].group;
        let is_counter = COUNTERS.contains(&&*fields[i].label);
        group.is_some()
            && !is_counter
            && fields.iter().filter(|field| field.group == group).count() == 3
            && fields[i + 2].group == group
    });
    match bracketed {
        Some(first) => drop(fields.drain(..first)),
        None => fields.retain(|field| !COUNTERS.contains(&&*field.label)),
    }
    let axes = find_axes(fields.iter().map(|field| &field.label)).filter(|_| bracketed.is_none());
    if fields.len() < 4 && axes.is_none() && !is_table && !line.to_lowercase().contains("tex3d") {
        return Ok(None);
    }
    let axes = axes.unwrap_or([0, 1, 2]);
    if fields.len() < 4 {
        return Err(Error::invalid(format!("{} numbers are too few", fields.len()), SHAPE));
    }
    if bracketed.is_none() {
        // Such as a spreadsheet's negative number, or a C index, which is z first.
        let is_alone = |field: &&Field| {
            field.group.is_some() && fields.iter().filter(|other| other.group == field.group).count() == 1
        };
        let is_open_call = axes == [0, 1, 2] && line.to_lowercase().contains("tex3d(") && fields[0].group.is_none();
        if fields.iter().any(|field| is_alone(&field)) || is_open_call {
            return Err(Error::invalid("its brackets do not hold x, y and z", SHAPE));
        }
    }
    let at = Coordinate::from(axes.map(|i| fields[i].printed.value as f32));
    let others = (0..fields.len()).filter(|i| !axes.contains(i));
    // Numbers before a named coordinate say who printed it, unless there are none after it.
    let after: Vec<usize> = others.clone().filter(|&i| axes.iter().all(|&axis| axis < i)).collect();
    let values = if after.is_empty() { others.collect() } else { after };
    Observation::of(at, values.into_iter().map(|i| fields[i].printed.clone()).collect()).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<([f32; 3], String)> {
        let observations = Transcript::parse(text).unwrap_or_else(|error| panic!("{text}: {error}")).observations;
        observations.iter().map(|observation| (observation.at.to_array(), observation.got().join(" "))).collect()
    }

    #[test]
    fn output_is_read_as_programs_print_it() {
        let lines = [
            "tex3D(1.5, -2.5, 0.5) = 30.25",
            "tex3D<float4>(tex, 1.5f, -2.5f, .5f) -> 30.25",
            "block (0,0,0) thread (1,0,0): (1.5,-2.5,0.5) => 30.25, expected 31",
            "[7] z=0.5 y=-2.5 x=1.5 value: 30.25 # wrong",
            "12: 1.5 -2.5 0.5 30.25",
            "tex3D\u{ff08}\u{ff11}.5, -2.5, 0.5\u{ff09} = 30.25",
            "thread #3: 1.5 -2.5 0.5 30.25",
            "thread 3: 1.5 -2.5 0.5 30.25",
            "\u{feff}Run 12\r\n\r\n1.5\t\u{2212}2.5\t0.5\t30.25\r\n",
            "1,5;-2,5;0,5;30,25",
            "\"got\",\"z\",\"y\",\"x\"\n30.25,0.5,-2.5,1.5,\n,,,",
            "id,x,y,z,got,expected\n9,1.5,-2.5,0.5,30.25,31",
        ];
        for text in lines {
            assert_eq!(read(text), [([1.5, -2.5, 0.5], "30.25".to_owned())], "{text}");
        }
        assert_eq!(read("(1,2,3) = (4, -nan(ind), 0x1F, 1.#INF00)")[0].1, "4 -nan 0x1F 1.#INF00");
        let wide: Vec<u8> = "\u{feff}1 2 3 4".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(Transcript::from_bytes(&wide).unwrap().observations[0].got(), ["4"]);
    }

    #[test]
    fn a_sign_in_an_unknown_encoding_is_never_dropped() {
        let unmarked = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let ascii = Transcript::from_bytes(&unmarked("Run 1\r\n1 2 3 -4\r\n")).unwrap();
        assert_eq!((ascii.observations[0].got(), ascii.skipped), (vec!["-4"], vec![1]));
        for bytes in [&unmarked("1 2 3 \u{2212}4")[..], b"1 2 3 \x964 5"] {
            assert!(Transcript::from_bytes(bytes).unwrap_err().to_string().contains("UTF-8"));
        }
    }

    #[test]
    fn a_line_that_could_be_misread_is_an_error() {
        let lines = [
            "1,,2,3,4",
            "1,(2.5),3,4",
            "a[1][2][3] = 4",
            "1 2 3",
            "1 2 3 4 5",
            "1 2 3.0.1 4 5",
            "1;2;3;1,234.5",
            "tex3D(1, 2, 3) = ?",
        ];
        for line in lines {
            let error = Transcript::parse(&format!("1 2 3 4\n{line}")).unwrap_err().to_string();
            assert!(error.starts_with("line 2: "), "{line}: {error}");
        }
        for cell in ["n/a", "#DIV/0!"] {
            assert!(Transcript::parse(&format!("x,y,z,got\n1,2,3,4\n{cell},2,3,4")).is_err(), "{cell}");
        }
        assert!(Transcript::parse("hello").is_err() && Observation::new(Coordinate::default(), "1,x").is_err());
    }

    #[test]
    fn a_value_stands_for_all_that_print_like_it() {
        let matches = |text, value| Printed::parse(text).unwrap().matches(value);
        assert!(matches("18.90", 18.902344) && !matches("18.900", 18.902344) && matches("1.89e+01", 18.902344));
        assert!(matches("-nan", f64::NAN) && matches("0x1.8p+1", 3.0) && !matches("inf", f64::MAX));
    }
}
