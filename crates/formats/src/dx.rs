//! OpenDX fields on a regular grid, as text or binary. The last count varies fastest, so it is x.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use super::array::Layout;
use super::array_source::ArraySource;
use super::bytes::{Bytes, FileReader, Stream, skip};
use super::text::{self, LineFeeds, Numbers, read_line};
use super::{Endian, Hints, Input, Opened, Reader, choose_variable};
use crate::error::{Error, Result};
use crate::number::{parse_integer, parse_number};
use crate::setting::VARIABLE;
use crate::volume::{Axis, DataType, Geometry, Header, PerAxis, Size, World};

pub(super) const READER: Reader = Reader { name: "dx", recognises, open };

/// Nothing that comes after an array of this size keeps it from opening, not even the need for a choice.
const LARGE_BYTES: u64 = 32 << 20;

fn recognises(input: &Input) -> bool {
    let head = input.head_text();
    let first = head.lines().map(words).find(|words| !words.is_empty());
    first.is_some_and(|words| {
        let is = |index: usize, word: &str| words.get(index).is_some_and(|own| own.eq_ignore_ascii_case(word));
        let classes = ["class", "gridpositions", "gridconnections", "array", "field"];
        is(0, "object") && classes.iter().any(|class| is(2, class)) || is(0, "data") && is(1, "mode")
    })
}

/// The words of a line, without its comment. Quotes hold a word together.
fn words(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    for (index, part) in line.split('"').enumerate() {
        if index % 2 == 1 {
            words.push(part.to_owned());
            continue;
        }
        let code = part.split('#').next().unwrap_or_default();
        words.extend(
            code.split(|letter: char| letter.is_whitespace() || letter == ',')
                .filter(|word| !word.is_empty())
                .map(str::to_owned),
        );
        if code.len() < part.len() {
            break;
        }
    }
    words
}

/// An object's clauses, up to its attributes.
#[derive(Default)]
struct Object {
    words: Vec<String>,
    /// The `data mode` in force, which its own clauses override.
    mode: Vec<String>,
    /// Where its data lies, if that follows it.
    follows_at: Option<u64>,
}

impl Object {
    /// The words after each occurrence of a keyword. The object's name is never one.
    fn clauses<'a>(&'a self, keyword: &'a str) -> impl Iterator<Item = &'a [String]> {
        let places = self.words.iter().enumerate().skip(2).filter(move |(_, word)| word.eq_ignore_ascii_case(keyword));
        places.map(|(index, _)| &self.words[index + 1..])
    }

    fn has(&self, keyword: &str) -> bool {
        self.clauses(keyword).next().is_some()
    }

    fn counts(&self, keyword: &str) -> Vec<usize> {
        self.clauses(keyword).next().unwrap_or_default().iter().map_while(|word| parse_integer(word)).collect()
    }

    fn items(&self) -> Option<usize> {
        self.counts("items").first().copied()
    }

    fn channels(&self) -> usize {
        self.counts("shape").into_iter().fold(1, usize::saturating_mul)
    }

    /// The type and byte order, or `None` for text.
    fn binary(&self) -> Result<Option<(DataType, Endian)>> {
        let mode = self.mode.iter().chain(self.words.iter().skip(2)).map(|word| word.to_lowercase());
        let (mut is_binary, mut endian) = (false, Endian::Little);
        for word in mode {
            match word.as_str() {
                "binary" | "ieee" | "xdr" => is_binary = true,
                "text" | "ascii" => is_binary = false,
                _ => {}
            }
            match word.as_str() {
                "msb" | "xdr" => endian = Endian::Big,
                "lsb" => endian = Endian::Little,
                _ => {}
            }
        }
        let name = self.clauses("type").next().unwrap_or_default().iter().take(2).map(|word| word.to_lowercase());
        let name = name.collect::<Vec<_>>().join(" ");
        let dtype = match name.split(' ').collect::<Vec<_>>()[..] {
            ["string", ..] => return Err(Error::unsupported("an OpenDX array of strings", "Save numbers only")),
            _ if !is_binary => return Ok(None),
            ["float" | "", ..] => DataType::F32,
            ["double", ..] => DataType::F64,
            ["byte" | "ubyte" | "char", ..] | ["unsigned", "byte" | "char", ..] => DataType::U8,
            ["signed", "byte" | "char", ..] => DataType::I8,
            ["short", ..] | ["signed", "short", ..] => DataType::I16,
            ["ushort", ..] | ["unsigned", "short", ..] => DataType::U16,
            ["int" | "integer", ..] | ["signed", "int" | "integer", ..] => DataType::I32,
            ["uint", ..] | ["unsigned", "int" | "integer", ..] => DataType::U32,
            ["hyper", ..] => DataType::I64,
            _ => return Err(Error::unsupported(format!("the OpenDX type {name:?}"), "Save floats or doubles")),
        };
        Ok(Some((dtype, endian)))
    }
}

#[derive(Default)]
struct Contents {
    objects: Vec<Object>,
    /// Where the section after `end` starts, from which offsets count.
    end: Option<u64>,
    /// How many objects there are up to the first large array, and with it.
    up_to_large: Option<usize>,
}

/// The next line that does not begin with a number. Those that do are passed over quickly, however long they are.
fn line_after_numbers(reader: &mut impl BufRead, position: &mut u64) -> Result<Option<String>> {
    while matches!(reader.fill_buf()?.trim_ascii_start().first(), Some(b'0'..=b'9' | b'+' | b'-' | b'.')) {
        *position += reader.skip_until(b'\n')? as u64;
    }
    read_line(reader, position)
}

/// On an error, `contents` keeps what came before it.
fn scan(input: &Input, contents: &mut Contents) -> Result<()> {
    let (mut reader, file) = (input.reader()?, input.file()?);
    let (mut position, mut mode, mut is_open) = (0, Vec::new(), false);
    let mut has_grid = false;
    loop {
        let line = if is_open {
            read_line(&mut reader, &mut position)
        } else {
            line_after_numbers(&mut reader, &mut position)
        };
        let Some(line) = line? else { break };
        if !is_open && !line.trim_start().starts_with(['o', 'O', 'e', 'E', 'd', 'D']) {
            continue;
        }
        let words = words(&line);
        let lower = |index: usize| words.get(index).map(|word| word.to_lowercase()).unwrap_or_default();
        match (lower(0).as_str(), lower(1).as_str()) {
            ("end", _) => {
                contents.end = Some(position);
                break;
            }
            ("data", "mode") if lower(words.len() - 1) != "follows" => {
                mode.clone_from(&words);
                continue;
            }
            ("attribute", _) => is_open = false,
            ("object", _) => {
                contents.objects.push(Object { mode: mode.clone(), ..Object::default() });
                is_open = true;
            }
            _ => {}
        }
        let Some(object) = contents.objects.last_mut().filter(|_| is_open) else { continue };
        let follows = words.last().is_some_and(|word| word.eq_ignore_ascii_case("follows"));
        has_grid |= words.iter().any(|word| word.eq_ignore_ascii_case("gridpositions"));
        object.words.extend(words);
        if follows {
            (object.follows_at, is_open) = (Some(position), false);
            let values = (object.items().unwrap_or(0) as u64).saturating_mul(object.channels() as u64);
            let binary_bytes = object.binary()?.map(|(dtype, _)| values.saturating_mul(dtype.bytes() as u64));
            if has_grid && binary_bytes.unwrap_or(values.saturating_mul(12)) > LARGE_BYTES {
                contents.up_to_large.get_or_insert(contents.objects.len());
            }
            match binary_bytes {
                Some(bytes) if !input.is_gzip => {
                    position = position.saturating_add(bytes).min(file.length()?);
                    let rest: Stream = Box::new(FileReader { file: file.clone(), offset: position });
                    reader = LineFeeds::over(rest, &input.head);
                }
                bytes => position += skip(&mut reader, bytes.unwrap_or(0))?,
            }
        }
    }
    Ok(())
}

fn only_grid(objects: &[Object]) -> Result<&Object> {
    let mut grids = objects.iter().filter(|object| object.has("gridpositions"));
    let resample = "Save one field on a regular grid";
    let grid = grids.next().ok_or_else(|| Error::unsupported("an OpenDX file without gridpositions", resample))?;
    if grids.any(|other| other.words[2..] != grid.words[2..]) {
        return Err(Error::unsupported("an OpenDX file with several grids", resample));
    }
    Ok(grid)
}

/// The size and geometry of a grid's points, or of the cells between them.
fn place(grid: &Object, cells: bool) -> Result<(Size, Geometry)> {
    let counts =
        Some(grid.counts("counts")).filter(|counts| !counts.is_empty()).unwrap_or(grid.counts("gridpositions"));
    if !(1..=3).contains(&counts.len()) {
        return Err(Error::unsupported(format!("an OpenDX grid of {} dimensions", counts.len()), "Save at most 3"));
    }
    let vector = |words: &[String]| {
        let numbers: Vec<f64> = words.iter().map_while(|word| parse_number(word)).collect();
        match numbers.len() {
            length if (counts.len()..=3).contains(&length) => {
                Ok(World::from_fn(|axis| numbers.get(axis as usize).copied().unwrap_or(0.0)))
            }
            _ => Err(Error::damaged("its origin or one of its deltas is not a vector")),
        }
    };
    let mut origin = grid.clauses("origin").next().map(vector).transpose()?.unwrap_or_default().to_vector();
    let deltas: Vec<World> = grid.clauses("delta").map(vector).collect::<Result<_>>()?;
    if !deltas.is_empty() && deltas.len() < counts.len() {
        return Err(Error::damaged(format!("its grid has {} counts, but {} deltas", counts.len(), deltas.len())));
    }
    let (mut size, mut steps) = (Size::new(1, 1, 1), PerAxis::<World>::default());
    for (axis, index) in Axis::ALL.into_iter().zip((0..counts.len()).rev()) {
        size[axis] = counts[index];
        steps[axis] = deltas.get(index).copied().unwrap_or(World::from_vector(glam::DVec3::AXES[index]));
        if cells && counts[index] > 1 {
            size[axis] -= 1;
            origin += steps[axis].to_vector() / 2.0;
        }
    }
    Ok((size, Geometry::from_steps(Some(World::from_vector(origin)), steps, None)))
}

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    let (mut contents, mut notes) = (Contents::default(), Vec::new());
    if let Err(error) = scan(input, &mut contents).and_then(|()| only_grid(&contents.objects).map(drop)) {
        let Some(count) = contents.up_to_large else { return Err(error) };
        contents.objects.truncate(count);
        notes.push(format!("what follows the first large array is passed over: {error}"));
    }
    let Contents { objects, end, up_to_large } = contents;
    let grid = only_grid(&objects)?;
    let placings = [place(grid, false)?, place(grid, true)?];
    let arrays: Vec<&Object> = objects.iter().filter(|object| object.has("array")).collect();
    let placing =
        |array: &Object| placings.iter().find(|(size, _)| array.items().is_none_or(|items| items == size.count()));
    let fitting: Vec<_> = arrays.iter().filter_map(|&array| Some((array, placing(array)?))).collect();
    if fitting.is_empty() {
        return Err(match arrays.first().and_then(|array| array.items()) {
            Some(items) => Error::damaged(format!("it has {items} items for a grid of {}", placings[0].0)),
            None => io::Error::from(io::ErrorKind::UnexpectedEof).into(),
        });
    }
    let names: Vec<String> = fitting.iter().map(|(array, _)| array.words[1].clone()).collect();
    let is_early = |object: &&Object| object.has("array") && placing(object).is_some();
    let early = up_to_large.map(|count| objects[..count].iter().filter(is_early).count());
    let index = match hints.variable.as_deref() {
        _ if names.len() == 1 => 0,
        None if early == Some(1) => {
            notes.push(format!("the first of {} arrays is taken; {VARIABLE} opens the others", names.len()));
            0
        }
        wanted => choose_variable(&names, wanted)?,
    };
    let (array, (size, geometry)) = fitting[index];
    if array.has("complex") {
        return Err(Error::unsupported("an OpenDX array of complex numbers", "Save the parts as a vector"));
    }
    let dtype = array.binary()?.map_or(DataType::F64, |(dtype, _)| dtype);
    let header = Header { channels: array.channels(), geometry: geometry.clone(), ..Header::new(*size, dtype) };
    let (path, start) = locate(input, array, end)?;
    let mut opened = open_array(&path, start, array, header)?;
    opened.companions.push(path);
    if names.len() > 1 {
        (opened.variable, opened.variables) = (Some(names[index].clone()), names);
    }
    opened.notes.append(&mut notes);
    Ok(opened)
}

/// The file that holds an array's values, and where they start.
fn locate(input: &Input, array: &Object, end: Option<u64>) -> Result<(PathBuf, u64)> {
    let offset = |words: &[String]| words.first().and_then(|word| parse_integer::<u64>(word));
    Ok(match (array.follows_at, array.clauses("file").next(), array.clauses("data").last().and_then(offset)) {
        (Some(start), ..) => (input.path.clone(), start),
        (_, Some([name, rest @ ..]), _) => (input.path.with_file_name(name), offset(rest).unwrap_or(0)),
        (_, _, Some(offset)) if let Some(end) = end => (input.path.clone(), end.saturating_add(offset)),
        _ => return Err(Error::damaged("its array does not say where the data is, and may be cut short")),
    })
}

fn open_array(path: &Path, start: u64, array: &Object, header: Header) -> Result<Opened> {
    header.check_read()?;
    let (data, layout) = (Input::open(path)?, Layout::interleaved(&header));
    let bytes = data.bytes()?;
    if let Some((_, endian)) = array.binary()? {
        return ArraySource::dense(header, layout, bytes, start, endian)
            .map(Opened::new)
            .map_err(|error| error.in_file(path));
    }
    let values = text::values(&*bytes, DataType::F64, header.total_bytes() / 8, move || {
        let mut reader = data.reader()?;
        skip(&mut reader, start)?;
        Ok(Numbers::listed(reader))
    })?;
    // Anywhere else, the numbers of another array may come next.
    let notes = if array.follows_at.is_some() { values.review() } else { Vec::new() };
    Ok(Opened { notes, ..Opened::new(ArraySource::dense(header, layout, values, 0, Endian::Little)?) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{read, read_bytes};

    const GRID: &str = "# by a test\r\nobject 1 class gridpositions counts 3 1 2\r\norigin 1 2 3\r\n\
        delta 0.5 0 0\r\ndelta 0 1 0\r\ndelta 0 0 2.0D0\r\nobject 2 class gridconnections counts 3 1 2\r\n";

    fn dx(array: &str, data: &[u8]) -> Result<(Header, Vec<f64>)> {
        read_bytes(&[format!("{GRID}object 3 class array {array}\n").as_bytes(), data].concat())
    }

    #[test]
    fn the_last_count_is_x() {
        let (header, values) = dx("type \"float\" rank 0 items 6\n DATA FOLLOWS", b"1 2 3\n4\t5 6\nend\n").unwrap();
        assert_eq!((header.size, header.dtype, values[5]), (Size::new(2, 1, 3), DataType::F64, 6.0));
        assert_eq!(header.geometry.world_at(PerAxis::new(1.0, 0.0, 2.0)), World::new(2.0, 2.0, 5.0));
    }

    #[test]
    fn binary_data_keeps_its_type() {
        let values = [1i16, -2, 3, 10, 5, 6];
        let expected = values.map(f64::from);
        let little = values.map(i16::to_le_bytes).concat();
        assert_eq!(dx("type short items 6 binary data follows", &little).unwrap().1, expected);
        let big = [b"end\n..", values.map(i16::to_be_bytes).as_flattened()].concat();
        assert_eq!(dx("type signed short items 6 msb ieee data 2", &big).unwrap().1, expected);
        assert!(
            dx("type short items 6 binary data follows", &little[1..]).unwrap_err().to_string().contains("cut short")
        );
    }

    #[test]
    fn data_may_lie_in_another_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.dx");
        std::fs::write(&path, format!("{GRID}object 3 array type byte items 6 binary data file \"b c\",1")).unwrap();
        std::fs::write(folder.path().join("b c"), [9, 1, 2, 3, 4, 5, 6]).unwrap();
        assert_eq!(read(&path, &Hints::default()).unwrap().1, [1, 2, 3, 4, 5, 6].map(f64::from));
    }

    #[test]
    fn vectors_on_cells_are_channels_at_the_centres() {
        let (header, _) = dx("type double rank 1 shape 3 items 2 data follows", b"1 2 3 4 5 6").unwrap();
        assert_eq!((header.size, header.channels), (Size::new(1, 1, 2), 3));
        assert_eq!(header.geometry.origin, Some(World::new(1.25, 2.0, 4.0)));
    }

    #[test]
    fn several_arrays_need_a_choice_and_counts_must_agree() {
        let two = b"1 2 3 4 5 6\nobject \"b\" class array items 6 data follows\n1 2 3 4 5 6";
        assert!(matches!(dx("items 6 data follows", two), Err(Error::Choice { .. })));
        assert!(dx("items 5 data follows", b"1 2 3 4 5").unwrap_err().to_string().contains("5 items"));
        assert!(dx("items 6 data follows", b"1 2 3").unwrap_err().to_string().contains("cut short"));
    }

    #[test]
    fn arrays_after_a_large_one_are_found() {
        use std::io::{Seek, SeekFrom, Write};
        const ITEMS: usize = 33 << 20;
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let path = file.path().to_owned();
        let open = |variable: Option<&str>| {
            let hints = Hints { variable: variable.map(str::to_owned), ..Hints::default() };
            let (_, opened) = crate::open(&path, &hints).unwrap();
            let mut slice = vec![0; 1 << 20];
            opened.source.read_slices(0, 0..1, &mut slice).unwrap();
            (slice[0], opened.variables, opened.notes)
        };
        writeln!(file, "object 1 class gridpositions counts 33 1024 1024").unwrap();
        let mut add = |name: &str, first: u8| {
            writeln!(file, "object {name} class array type byte items {ITEMS} binary data follows").unwrap();
            file.write_all(&[first]).unwrap();
            file.seek(SeekFrom::Current(ITEMS as i64 - 1)).unwrap();
            writeln!(file).unwrap();
        };
        add("a", 7);
        assert_eq!(open(None), (7, vec![], vec![]));
        add("b", 9);
        let (names, note) = (
            vec!["a".to_owned(), "b".to_owned()],
            "the first of 2 arrays is taken; `OpenOptions::variable` opens the others",
        );
        assert_eq!(open(None), (7, names.clone(), vec![note.to_owned()]));
        assert_eq!(open(Some("b")), (9, names, vec![]));
        writeln!(file, "object 4 class gridpositions counts 2 2 2").unwrap();
        let (first, _, notes) = open(None);
        assert!(first == 7 && notes[0].contains("passed over") && notes[0].contains("several grids"));
    }

    #[test]
    fn a_line_of_values_may_have_any_length() {
        let text = format!("1{}2\n", " ".repeat(17 << 20));
        assert_eq!(line_after_numbers(&mut format!("{text} -3\nend\n").as_bytes(), &mut 0).unwrap().unwrap(), "end");
    }

    #[test]
    fn a_no_break_space_parts_keywords() {
        assert_eq!(dx("items\u{a0}6 data\u{a0}follows", b"1 2 3 4 5 6").unwrap().1[5], 6.0);
    }
}
