//! Coordinates and values, from whatever a kernel printed or a spreadsheet saved.

use std::path::Path;

use super::calls::{self, Call, Fetched};
use super::columns::{self, Column};
use super::labels;
use super::lines::{
    self, COUNTERS, Field, REFERENCES, fields, names, number, plain, refuse_broken, refuse_gaps, without_counter,
    words, words_in_any_locale,
};
use super::printed::Printed;
use crate::encoding::{decode, is_garbled};
use crate::error::{Error, Result};
use crate::texture::{Lookup, Request, TextureKind};
use crate::volume::{Coordinate, PerAxis, TexelIndex};

const SHAPE: &str = "Print the call and then 1 to 4 values, as in tex3D(1.5, 2.5, 0.5) = 300 or tex2D(1.5, 2.5) = 30";

/// A coordinate, and the values that a kernel printed for it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// The coordinate that the user believes was passed.
    pub at: Coordinate,
    /// The same for the layer.
    pub layer: Option<i32>,
    /// The function, with the arguments that only it has.
    pub lookup: Lookup,
    /// The kind of texture, if the line names a call other than a plain `tex3D`.
    pub kind: Option<TextureKind>,
    /// The sample of the kernel's output that it is, if it is from an output or a printed block of one.
    pub index: Option<TexelIndex>,
    pub(super) got: Vec<Printed>,
    /// How far the real coordinate may be from `at`.
    pub(super) slack: PerAxis<f32>,
}

impl Observation {
    /// `got` is one to four values exactly as printed, since their digits say how close a match must be.
    pub fn new(at: Coordinate, got: &str) -> Result<Self> {
        Self::of_request(at.into(), got)
    }

    /// The same for any fetch.
    pub fn of_request(request: Request, got: &str) -> Result<Self> {
        let line = plain(got);
        refuse_gaps(&line)?;
        let got = words(&line, false).into_iter().map(|word| number(&word.text)).collect::<Result<_>>()?;
        Self::of(request, None, got)
    }

    /// A sample of an output.
    pub(super) fn at_index(index: TexelIndex, request: Request, slack: PerAxis<f32>, got: Vec<Printed>) -> Self {
        let Request { at, layer, lookup, .. } = request;
        Self { at, layer, lookup, kind: None, index: Some(index), got, slack }
    }

    fn of(request: Request, kind: Option<TextureKind>, got: Vec<Printed>) -> Result<Self> {
        match got.len() {
            1..=4 => {
                Ok(Self { kind, index: None, ..Self::at_index(Default::default(), request, Default::default(), got) })
            }
            count => Err(Error::invalid(format!("a fetch returns 1 to 4 values, not {count}"), SHAPE)),
        }
    }

    /// The fetch that the user believes was made.
    pub fn request(&self) -> Request {
        let mut request = Request::from(self.at);
        (request.layer, request.lookup) = (self.layer, self.lookup);
        request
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
        Self::parse(&Self::text(bytes)?)
    }

    pub(crate) fn text(bytes: &[u8]) -> Result<String> {
        let text = decode(bytes);
        // Its ASCII survives among the zeros, but a minus sign of typography would be lost.
        let is_stray = |letter: char| letter.is_control() && !"\0\t\n\r\u{1a}\u{1b}".contains(letter);
        if text.contains('\0') && (is_garbled(&text) || text.contains(is_stray)) {
            return Err(Error::invalid("it is binary, or UTF-16 with no byte-order mark", "Save it as UTF-8 text"));
        }
        Ok(text.to_string())
    }

    /// Takes lines such as `tex3D(1.5, 2.5, 0.5) = 300`, `x=1.5 y=2.5 z=0.5 v=300` or `1.5,2.5,0.5,300`,
    /// and a heading that names the columns x, y and z. Any other function is taken by its name, as in
    /// `tex2DLayered(1.5, 1.5, 2) = 37`. A line that could be misread is an error.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_like(text, TextureKind::ThreeD, &Request::default())
    }

    /// The same, where a line that names no function is a fetch from a texture of this kind. It has the coordinates,
    /// then any layer, then the values. `like` has the arguments that such lines leave out.
    pub fn parse_like(text: &str, kind: TextureKind, like: &Request) -> Result<Self> {
        Ok(Self::of_lines(&lines::split(text), Call { kind, like: *like }, &[])?.0)
    }

    /// Also gives the number of each observation's line. Any `columns` say what each line's numbers are.
    pub(super) fn of_lines(lines: &[String], usual: Call, columns: &[Column]) -> Result<(Self, Vec<usize>)> {
        let (mut transcript, mut heading, kind) = (Self::default(), None, usual.kind);
        let (mut numbers, mut coordinates) = (Vec::new(), Vec::new());
        for (number, line) in (1..).zip(lines) {
            let located = |error| match error {
                Error::Invalid { cause, fix } => Error::invalid(format!("line {number}: {cause}"), fix),
                error => error,
            };
            let fetched = match columns {
                [] => read_any_line(without_counter(&plain(line)), usual, &mut heading),
                _ => columns::read(&plain(line), columns, usual),
            };
            match fetched.map_err(located)? {
                Some(fetched) => {
                    let observation = Observation::of(fetched.request, fetched.kind, fetched.got).map_err(located)?;
                    numbers.push(number);
                    coordinates.push(fetched.at);
                    let kind_of = |observation: &Observation| observation.kind.unwrap_or(kind);
                    let (own, first) = (kind_of(&observation), transcript.observations.first().map(kind_of));
                    if let Some(first) = first.filter(|&first| first != own) {
                        let cause = format!("it reads a {own} texture, and earlier lines read a {first} one");
                        return Err(located(Error::invalid(
                            cause,
                            "Give the fetches of one texture, and name each call",
                        )));
                    }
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
            return Err(match columns.len() {
                0 => Error::invalid("no line has a coordinate and a value", format!("{SHAPE}, or name the columns")),
                count => {
                    Error::invalid(format!("no line has {count} numbers"), "Name a column for each number in a line")
                }
            });
        }
        for (observation, slack) in transcript.observations.iter_mut().zip(Printed::slack_of_coordinates(&coordinates))
        {
            observation.slack = crate::texture::padded(&slack).to_array().into();
        }
        Ok((transcript, numbers))
    }
}

/// Where the labels x, y and z are, or u, v and w.
fn find_axes<'a>(labels: impl Iterator<Item = &'a String> + Clone) -> Option<[usize; 3]> {
    [["x", "y", "z"], ["u", "v", "w"]].into_iter().find_map(|names| {
        let [x, y, z] = names.map(|name| labels.clone().position(|label| label == name));
        Some([x?, y?, z?])
    })
}

/// `None` for a line that is no observation. A heading is kept for the lines below it.
fn read_any_line(line: &str, usual: Call, heading: &mut Option<Vec<String>>) -> Result<Option<Fetched>> {
    if let Some(fetched) = calls::read_named(line, usual)? {
        return Ok(Some(fetched));
    }
    let call = usual.as_named_in(line, heading.as_deref());
    if call.kind == TextureKind::ThreeD && call.like == Request::default() && !calls::has_lod(line, heading.as_deref())
    {
        return read_volume_line(line, heading);
    }
    let named = Some(call.kind).filter(|&kind| kind != usual.kind);
    Ok(calls::read_bare(line, call, heading)?.map(|fetched| Fetched { kind: named, ..fetched }))
}

/// The same for a plain `tex3D`.
fn read_volume_line(line: &str, heading: &mut Option<Vec<String>>) -> Result<Option<Fetched>> {
    let words = words_in_any_locale(line, 4)?;
    let (mut fields, names) = (fields(&words), names(&words));
    if fields.is_empty() {
        if labels::names_axes(&names, 3) {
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
    let last_number = words.iter().rposition(|word| Printed::parse(&word.text).is_some()).unwrap_or_default();
    let first_number = words.iter().position(|word| Printed::parse(&word.text).is_some()).unwrap_or_default();
    refuse_broken(&words[first_number..(last_number + 2).min(words.len())])?;

    if let Some(columns) = heading.as_ref().filter(|_| follows_heading) {
        let numeric = columns.iter().zip(&words).filter(|(_, word)| Printed::parse(&word.text).is_some());
        fields.iter_mut().zip(numeric).for_each(|(field, (name, _))| field.label = name.clone());
    } else if let Some(columns) = heading.as_ref().filter(|columns| is_table && columns.len() < fields.len()) {
        let cause = format!("it has {} numbers, and the heading has {} names", fields.len(), columns.len());
        return Err(Error::invalid(cause, "Name every column, or remove the heading"));
    }
    if !labels::settle(&mut fields, 3) {
        return Ok(None);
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
    let values: Vec<usize> = if after.is_empty() { others.collect() } else { after };
    let printed = |indices: &[usize]| indices.iter().map(|&i| fields[i].printed.clone()).collect();
    Ok(Some(Fetched { kind: None, request: at.into(), at: printed(&axes), got: printed(&values) }))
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
