//! Numbers as people type them, on the command line and in the window.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::encoding::decode;
use crate::grid::{Align, Grid};
use crate::number::{FAULTY_CELLS, parse_as, parse_number, without_suffix};
use crate::texture::AddressMode;
use crate::volume::{Axis, Coordinate, PerAxis, Size, World};
use crate::{Error, Result};

/// Values between commas, semicolons or spaces, with any brackets around them.
fn words(text: &str) -> Result<Vec<String>> {
    let text = text.replace(['(', ')', '[', ']', '{', '}', '\u{feff}'], " ");
    let words: Vec<_> = text.trim().trim_end_matches([',', ';']).split([',', ';']).map(str::split_whitespace).collect();
    // Dropping an empty field would move the values after it to another axis.
    if words.iter().any(|field| field.clone().next().is_none()) {
        return Err(Error::invalid(
            format!("a value is missing in {:?}", text.trim()),
            "Put one between each two commas",
        ));
    }
    Ok(words.into_iter().flatten().map(str::to_owned).collect())
}

/// Also takes the `f` of a C literal.
pub(crate) fn number<T: FromStr>(word: &str) -> Result<T> {
    let word = word.trim();
    parse_as(without_suffix(word)).ok_or_else(|| {
        let is_whole = "0.5".parse::<T>().is_err();
        let (kind, fix) = if is_whole {
            ("a whole number from 0 up", "Write it as in 64")
        } else {
            ("a number", "Write it as in 1.5 or 2e-3")
        };
        Error::invalid(format!("{word:?} is not {kind}"), fix)
    })
}

pub(crate) fn numbers<T: FromStr>(text: &str) -> Result<Vec<T>> {
    words(text)?.iter().map(|word| number(word)).collect()
}

fn exactly<T, const N: usize>(values: Vec<T>, example: &str) -> Result<[T; N]> {
    values.try_into().map_err(|values: Vec<T>| {
        Error::invalid(format!("{N} values are needed, not {}", values.len()), format!("Write it as in {example}"))
    })
}

/// One value stands for all.
fn one_or<T: Copy, const N: usize>(values: Vec<T>, example: &str) -> Result<[T; N]> {
    if let [only] = values[..] { Ok([only; N]) } else { exactly(values, example) }
}

fn if_finite(value: f64) -> Result<f64> {
    let not_finite = || Error::invalid(format!("{value} is not finite"), "Give an ordinary number");
    value.is_finite().then_some(value).ok_or_else(not_finite)
}

pub(crate) fn finite_number(word: &str) -> Result<f64> {
    if_finite(number(word)?)
}

pub(crate) fn finite<const N: usize>(text: &str, example: &str) -> Result<[f64; N]> {
    exactly(numbers(text)?.into_iter().map(if_finite).collect::<Result<_>>()?, example)
}

pub(crate) fn pixels(text: &str) -> Result<[usize; 2]> {
    exactly(numbers(text)?, "640,480")
}

pub(crate) fn coordinate(text: &str) -> Result<Coordinate> {
    exactly(numbers(text)?, "2.5,1.5,0.5").map(Coordinate::from)
}

pub(crate) fn size(text: &str) -> Result<Size> {
    exactly(numbers(&text.replace(['x', 'X', '×'], ","))?, "128,128,64").map(Size::from)
}

/// One to three parts. The others are 0.
pub(crate) fn index(text: &str) -> Result<crate::TexelIndex> {
    match numbers::<usize>(text)? {
        parts if parts.len() > 3 => Err(Error::invalid("an index has up to 3 parts", "Write it as in 0,16,2")),
        parts => Ok(crate::TexelIndex::from_fn(|axis| parts.get(axis as usize).copied().unwrap_or(0))),
    }
}

/// What each number in a printed line is. A texture's coordinates may also be called u, v and w.
pub(crate) fn columns(text: &str) -> Result<Vec<crate::Column>> {
    let column = |name| match name {
        "u" => "x".parse(),
        "v" => "y".parse(),
        "w" => "z".parse(),
        "value" => "got".parse(),
        "_" | "-" => "skip".parse(),
        name => name.parse(),
    };
    text.to_lowercase().split([',', ';', ' ', '\t']).filter(|name| !name.is_empty()).map(column).collect()
}

pub(crate) fn per_axis(text: &str) -> Result<PerAxis<f64>> {
    one_or(numbers(text)?, "2 or 2,2,1").map(PerAxis::from)
}

/// One number for the axes in space, or one for each axis.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Amounts {
    One(f64),
    Each(PerAxis<f64>),
}

impl Amounts {
    pub fn per_axis(self) -> PerAxis<f64> {
        match self {
            Self::One(amount) => PerAxis::splat(amount),
            Self::Each(amounts) => amounts,
        }
    }

    pub fn as_scale(self, align: Option<Align>) -> Grid {
        match self {
            Self::One(factor) => Grid::Zoom { factor, align },
            Self::Each(factors) => Grid::Scale { factors, align },
        }
    }

    pub fn as_spacing(self) -> Grid {
        match self {
            Self::One(spacing) => Grid::Isotropic(spacing),
            Self::Each(spacing) => Grid::Spacing(spacing),
        }
    }
}

pub(crate) fn amounts(text: &str) -> Result<Amounts> {
    if let [only] = numbers(text)?[..] { Ok(Amounts::One(only)) } else { per_axis(text).map(Amounts::Each) }
}

/// Names between commas. They may have spaces within them.
pub(crate) fn names(text: &str) -> Result<Vec<String>> {
    let names: Vec<String> =
        text.split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect();
    if names.is_empty() { Err(Error::invalid("no variable is named", "Write it as in t,u,v")) } else { Ok(names) }
}

pub(crate) fn border(text: &str) -> Result<[f64; 4]> {
    one_or(numbers(text)?, "0 or 1,0,0,1")
}

pub(crate) fn range(text: &str) -> Result<[f64; 2]> {
    match finite(text, "0,255")? {
        [low, high] if low == high => Err(Error::invalid("the range has no width", "Give two different numbers")),
        ends => Ok(ends),
    }
}

pub(crate) fn address(text: &str) -> Result<PerAxis<AddressMode>> {
    one_or(words(text)?.iter().map(|word| word.parse()).collect::<Result<_>>()?, "wrap or wrap,clamp,border")
        .map(PerAxis::from)
}

pub(crate) fn permutation(text: &str) -> Result<PerAxis<Axis>> {
    let axes =
        text.chars().filter(|letter| !matches!(letter, ',' | ' ')).map(|letter| Axis::from_name(&letter.to_string()));
    let axes = axes
        .collect::<Option<Vec<_>>>()
        .ok_or_else(|| Error::invalid("the axes are x, y and z", "Write it as in yzx"))?;
    exactly(axes, "yzx").map(PerAxis::from)
}

pub(crate) fn matrix(text: &str) -> Result<[[f64; 4]; 3]> {
    exactly::<f64, 12>(numbers(text)?, "1,0,0,0,0,1,0,0,0,0,1,0").map(bytemuck::must_cast)
}

/// `AX,AY,AZ:DEGREES`.
pub(crate) fn rotation(text: &str, size: Option<Size>) -> Result<Grid> {
    let (about, degrees) =
        text.split_once(':').ok_or_else(|| Error::invalid("the angle is missing", "Write it as in 0,0,1:30"))?;
    Ok(Grid::Rotate { about: World::from(exactly(numbers(about)?, "0,0,1:30")?), degrees: number(degrees)?, size })
}

/// A number of bytes, with K, M, G or T for powers of 1024.
pub(crate) fn bytes(text: &str) -> Result<u64> {
    let upper = text.trim().to_uppercase();
    let digits = upper.trim_end_matches('B').trim_end_matches('I');
    let power = digits.chars().last().and_then(|unit| "KMGT".find(unit)).map_or(0, |index| index + 1);
    match parse_number(&digits[..digits.len() - power.min(1)]) {
        Some(amount) if amount > 0.0 => Ok((amount * 1024f64.powi(power as i32)) as u64),
        _ => Err(Error::invalid(format!("{text:?} is not an amount of memory"), "Write it as in 512M or 2G")),
    }
}

/// The coordinates of one axis.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AxisValues {
    pub name: String,
    pub values: Vec<f64>,
    /// The file that lists them, which no output may replace.
    pub file: Option<PathBuf>,
}

impl AxisValues {
    pub fn pair(&self) -> (String, Vec<f64>) {
        (self.name.clone(), self.values.clone())
    }
}

/// `NAME=START:STOP:STEP`, `NAME=V1,V2,...` or `NAME=@FILE`.
pub(crate) fn axis(text: &str) -> Result<AxisValues> {
    let (name, values) =
        text.split_once('=').ok_or_else(|| Error::invalid("the axis has no name", "Write it as in z=0:10:0.5"))?;
    Ok(AxisValues { name: name.trim().to_owned(), values: axis_values(values)?, file: axis_file(values) })
}

pub(crate) fn axis_file(text: &str) -> Option<PathBuf> {
    text.trim().strip_prefix('@').map(PathBuf::from)
}

fn if_all_finite(values: Vec<f64>) -> Result<Vec<f64>> {
    let Some(index) = values.iter().position(|value| !value.is_finite()) else { return Ok(values) };
    let cause = format!("coordinate {} of {} is {}", index + 1, values.len(), values[index]);
    Err(Error::invalid(cause, "Give finite numbers only"))
}

pub(crate) fn axis_values(text: &str) -> Result<Vec<f64>> {
    if let Some(path) = &axis_file(text) {
        return listed_in_file(path).and_then(if_all_finite).map_err(|error| error.in_file(path));
    }
    if !text.contains(':') {
        return numbers(text).and_then(if_all_finite);
    }
    let [start, stop, step]: [f64; 3] =
        exactly(text.split(':').map(finite_number).collect::<Result<_>>()?, "0:10:0.5")?;
    // STOP is included even when rounding leaves it a hair short.
    let steps = ((stop - start) / step + 1e-9).floor();
    if !(0.0..1e8).contains(&steps) {
        let cause = format!("steps of {step} do not lead from {start} to {stop}");
        return Err(Error::invalid(cause, "Give the step the sign of STOP - START, and at most 100 million steps"));
    }
    Ok((0..=steps as usize).map(|i| start + i as f64 * step).collect())
}

/// Spreadsheets may put quotes around each value, and must around one that has a comma.
fn quoted_numbers(line: &str) -> Result<Vec<f64>> {
    match line.split('"').skip(1).step_by(2).find(|quoted| quoted.contains(',')) {
        Some(quoted) => Err(Error::invalid(format!("{quoted:?} is not a number"), "Write it with a decimal point")),
        None => numbers(&line.replace(['"', '\''], " ")),
    }
}

fn without_comment(line: &str) -> &str {
    let is_comment = |&at: &usize| !FAULTY_CELLS.iter().any(|cell| line[at..].starts_with(cell));
    &line[..line.find('#').filter(is_comment).unwrap_or(line.len())]
}

/// Words above the values. A line that could be a mistyped or missing value is not one.
fn is_heading(line: &str) -> bool {
    let line = line.trim_matches(|letter: char| !letter.is_alphanumeric() && letter != '#').to_lowercase();
    let is_value = |word: &str| parse_number(word).is_some() || ["na", "n/a", "null", "none"].contains(&word);
    let starts_with_value = line.split([',', ';', ' ', '\t', '"']).next().is_some_and(is_value);
    line.starts_with(char::is_alphabetic)
        && !starts_with_value
        && !line.contains(|letter: char| letter.is_ascii_digit())
}

/// A NumPy array, or text with a heading and `#` comments.
fn listed_in_file(path: &Path) -> Result<Vec<f64>> {
    let content = std::fs::read(path)?;
    if content.starts_with(b"\x93NUMPY") {
        let array = crate::Dataset::open(path, &Default::default())?.read_frame(0)?;
        let mut values = vec![0.0; array.bytes().len() / array.header().dtype.bytes()];
        array.header().dtype.decode(array.bytes(), &mut values);
        return Ok(values);
    }
    let text = decode(&content);
    let lines = text.split(['\n', '\r']).map(without_comment);
    let is_empty_row = |line: &str| line.chars().all(|letter| letter.is_whitespace() || ",;\u{1a}".contains(letter));
    let lines = lines.filter(|line| !is_empty_row(line)).skip_while(|line| is_heading(line));
    let lines = lines.map(quoted_numbers).collect::<Result<Vec<_>>>()?;
    if lines.is_empty() {
        return Err(Error::invalid("it lists no coordinates", "Put one value on each line"));
    }
    // Rows of two could as well be numbers with decimal commas.
    if lines.len() > 1 && lines.iter().any(|line| line.len() == 2) && lines.iter().all(|line| line.len() <= 2) {
        return Err(Error::invalid("its lines hold two values", "Put one value on each line, with a decimal point"));
    }
    Ok(lines.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coordinates_are_taken_as_people_write_them() {
        for text in ["-1.5,2,0.5", "-1.5 2 0.5", "(-1.5f, 2.0f, .5f)", " \u{2212}1.5; +2; 5e-1 "] {
            assert_eq!(coordinate(text).unwrap(), Coordinate::new(-1.5, 2.0, 0.5), "{text}");
        }
        assert_eq!(coordinate("inf,0,0").unwrap().x, f32::INFINITY);
        for text in ["1,2", "1,,2,3", "1,5 2,5 3,5", "a,b,c", ""] {
            assert!(coordinate(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_number_that_is_not_finite_is_named_where_it_has_no_meaning() {
        let errors = [finite_number("inf").err(), range("inf,1").err(), axis_values("0:1:inf").err()];
        assert!(errors.map(Option::unwrap).iter().all(|error| error.to_string().starts_with("inf is not finite")));
        assert_eq!(range("9,-1").unwrap(), [9.0, -1.0]);
    }

    #[test]
    fn a_file_of_coordinates_may_have_quotes_but_no_nan() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |text: &str| {
            std::fs::write(&file, text).unwrap();
            axis_values(&format!("@{}", file.path().display())).map_err(|error| error.cause().to_string())
        };
        for text in [
            "\"1\"\r\n\"2.5\"\r\n\"-4\"\r\n",
            "\"1\",\"2.5\",\"-4\"",
            "['1', '2.5', '-4']",
            "Levels\n,\n\"depth (m)\"\n1\n,\n2.5\n-4",
        ] {
            assert_eq!(read(text).unwrap(), [1.0, 2.5, -4.0], "{text}");
        }
        assert!(read("1\n2\nNaN\n4\n").unwrap_err().starts_with("coordinate 3 of 4 is NaN"));
        assert!(read("\"1,5\",\"2,5\"").unwrap_err().contains("decimal point"));
        assert!(
            ["#REF!\n1", "1\n#DIV/0!\n2", "1\n\"\"\n2", "NA\n1", "nan\n1", "O.5\n1", "1\nz\n2"]
                .iter()
                .all(|text| read(text).is_err())
        );
        assert!(read("# levels\n\n").unwrap_err().starts_with("it lists no coordinates"));

        std::fs::write(&file, "\u{feff}1\r\n2.5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
            .unwrap();
        assert_eq!(axis_values(&format!("@{}", file.path().display())).unwrap(), [1.0, 2.5]);
    }

    #[test]
    fn sizes_and_amounts() {
        assert_eq!(size("5 x 4 x 2").unwrap(), Size::new(5, 4, 2));
        assert_eq!(["512M", "1.5 GiB", "2kb", "100"].map(|text| bytes(text).unwrap()), [512 << 20, 3 << 29, 2048, 100]);
        assert!(size("64fff,1,1").is_err() && size("5,4,-2").is_err() && bytes("lots").is_err() && bytes("0").is_err());
    }

    #[test]
    fn a_range_of_coordinates_includes_its_stop() {
        assert_eq!(axis("lat=90:87:-1.5").unwrap().pair(), ("lat".to_owned(), vec![90.0, 88.5, 87.0]));
        assert_eq!(axis_values("0:0.3:0.1").unwrap().len(), 4);
        assert!(axis_values("0:1:-1").is_err() && axis_values("0:1:0").is_err());
    }
}
