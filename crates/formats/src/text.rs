//! Numbers and header lines written as text.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use super::bytes::{Bytes, Decoded, Endian};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::number::{parse_as, parse_integer, parse_number};
use crate::volume::DataType;

/// Longer than any number, so that binary data cannot grow a word without end.
const LONGEST_WORD: usize = 1024;
const LONGEST_LINE: u64 = 16 << 20;

/// Whether lines end in a bare carriage return, as on old Macs. Three ends are looked at, for one could be a stray.
pub(super) fn has_bare_returns(head: &[u8]) -> bool {
    let ends: Vec<&u8> = head.iter().filter(|byte| matches!(byte, b'\r' | b'\n')).take(3).collect();
    ends == [&b'\r'; 3]
}

/// Turns carriage returns into line feeds, in a file that has no others. Every byte keeps its position, so binary
/// values after a header can be read from the file itself.
pub(super) struct LineFeeds<R> {
    reader: R,
    is_needed: bool,
}

impl<R: Read> LineFeeds<R> {
    pub fn over(reader: R, head: &[u8]) -> io::BufReader<Self> {
        io::BufReader::with_capacity(1 << 16, Self { reader, is_needed: has_bare_returns(head) })
    }
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(out)?;
        if self.is_needed {
            out[..count].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
        Ok(count)
    }
}

impl<R: io::Seek> io::Seek for LineFeeds<R> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}

/// The next line, without its ending or a byte-order mark, or `None` at the end. Adds the bytes read to `position`.
pub(super) fn read_line(reader: &mut impl BufRead, position: &mut u64) -> Result<Option<String>> {
    let mut line = Vec::new();
    let length = reader.take(LONGEST_LINE).read_until(b'\n', &mut line)? as u64;
    if length == LONGEST_LINE {
        return Err(Error::damaged("a line of the header has no end"));
    }
    *position += length;
    Ok((length > 0).then(|| decode(&line).trim_end_matches(['\r', '\n']).to_owned()))
}

/// The shortest text that reads back as the same number.
pub(super) fn shortest(value: f64) -> String {
    format!("{:?}", value + 0.0).trim_end_matches(".0").to_owned()
}

/// Stores a word as one value in the machine's byte order. `None` if it is no number, or not exactly a value of an
/// integer type.
fn store(word: &str, dtype: DataType, out: &mut [u8]) -> Option<()> {
    match dtype {
        DataType::F32 => out.copy_from_slice(&parse_as::<f32>(word)?.to_ne_bytes()),
        DataType::F16 | DataType::F64 => dtype.encode(&[parse_number(word)?], out),
        _ => {
            let value: i128 = parse_integer(word)?;
            let count = 1i128 << (8 * out.len());
            let least = if dtype.is_signed_integer() { -count / 2 } else { 0 };
            (least..least + count).contains(&value).then_some(())?;
            out.copy_from_slice(&value.to_le_bytes()[..out.len()]);
            Endian::Little.convert(out, dtype.bytes());
        }
    }
    Some(())
}

/// Whether a finite number became infinite.
fn overflowed(word: &str, dtype: DataType, stored: &[u8]) -> bool {
    let mut value = [0.0];
    if dtype.is_float() {
        dtype.decode(stored, &mut value);
    }
    value[0].is_infinite() && !word.to_ascii_lowercase().contains("inf")
}

/// Reads words and numbers one at a time. Whitespace parts them, and `#` at the start of a word begins a comment.
pub(super) struct Numbers<R> {
    reader: R,
    bytes: Vec<u8>,
    word: String,
    is_list: bool,
    /// The first number that became infinite in its type, and how many did.
    too_large: Option<(String, u64)>,
}

impl<R: BufRead> Numbers<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, bytes: Vec::new(), word: String::new(), is_list: false, too_large: None }
    }

    /// Commas, semicolons, brackets and quotes part the numbers too, and `%` and `//` begin comments too.
    pub fn listed(reader: R) -> Self {
        Self { is_list: true, ..Self::new(reader) }
    }

    /// The next word, or `None` at the end. The reader is left on the byte just after it.
    pub fn word(&mut self) -> Result<Option<&str>> {
        while self.gather()? {
            self.word.clear();
            self.word += &decode(&self.bytes);
            if self.word.starts_with('#') || self.is_list && (self.word.starts_with('%') || self.word.starts_with("//"))
            {
                self.skip_line()?;
            } else if self.bytes.len() > LONGEST_WORD {
                return Err(Error::damaged("there is something other than text among the numbers"));
            } else if !self.word.is_empty() {
                return Ok(Some(&self.word));
            }
        }
        Ok(None)
    }

    /// Takes the bytes of the next word, or enough to show that it is too long. False at the end.
    fn gather(&mut self) -> io::Result<bool> {
        let is_list = self.is_list;
        let is_gap = |byte: &u8| {
            matches!(byte, b' ' | b'\t'..=b'\r' | 0x1A)
                || is_list && matches!(byte, b',' | b';' | b'[' | b']' | b'{' | b'}' | b'"')
        };
        self.bytes.clear();
        loop {
            let buffer = self.reader.fill_buf()?;
            let start = if self.bytes.is_empty() { buffer.iter().take_while(|byte| is_gap(byte)).count() } else { 0 };
            let end = start + buffer[start..].iter().take_while(|byte| !is_gap(byte)).count();
            let is_whole = buffer.is_empty() || end < buffer.len();
            self.bytes.extend_from_slice(&buffer[start..end]);
            self.reader.consume(end);
            if is_whole || self.bytes.len() > LONGEST_WORD {
                return Ok(!self.bytes.is_empty());
            }
        }
    }

    fn skip_line(&mut self) -> io::Result<()> {
        loop {
            let buffer = self.reader.fill_buf()?;
            match buffer.iter().take_while(|byte| !matches!(byte, b'\n' | b'\r')).count() {
                0 => return Ok(()),
                length => self.reader.consume(length),
            }
        }
    }

    /// Fills `out` with values in the machine's byte order, and returns how many there were before the text ended.
    /// A word that is not exactly a value of an integer type is an error.
    pub fn fill(&mut self, dtype: DataType, out: &mut [u8]) -> Result<usize> {
        let mut count = 0;
        for value in out.chunks_exact_mut(dtype.bytes()) {
            let Some(word) = self.word()? else { break };
            let shown = || word.chars().take(40).collect::<String>();
            store(word, dtype, value).ok_or_else(|| {
                io::Error::new(io::ErrorKind::InvalidData, format!("{:?} is not a number of type {dtype}", shown()))
            })?;
            if overflowed(word, dtype, value) {
                let first = shown();
                self.too_large.get_or_insert((first, 0)).1 += 1;
            }
            count += 1;
        }
        Ok(count)
    }

    /// Names the numbers so far that were too large for `dtype`.
    pub fn overflow_note(&self, dtype: DataType) -> Option<String> {
        let (first, count) = self.too_large.as_ref()?;
        let fix = if dtype == DataType::F64 { "" } else { "; declare them as f64" };
        Some(format!("numbers too large for {dtype} are read as infinity: {count}, such as {first}{fix}"))
    }

    /// Passes over `count` numbers, and says what reading them loses. An error is left for that reading to report.
    fn review(mut self, dtype: DataType, count: u64) -> Vec<String> {
        let mut value = vec![0; dtype.bytes()];
        let is_whole = (0..count).all(|_| match dtype.is_float() {
            true => matches!(self.fill(dtype, &mut value), Ok(1)),
            false => matches!(self.word(), Ok(Some(_))),
        });
        let has_more = is_whole && self.word().is_ok_and(|word| word.and_then(parse_number).is_some());
        let surplus = has_more.then(|| {
            format!("numbers after the first {count} are not used; check the size, and that decimals have a point")
        });
        self.overflow_note(dtype).into_iter().chain(surplus).collect()
    }
}

/// `count` numbers as little-endian values, parsed when they are read. `start` opens the text at the first of them,
/// and `text` is the file that holds it, which must be long enough.
pub(super) fn values<R: BufRead + Send + 'static>(
    text: &dyn Bytes,
    dtype: DataType,
    count: u64,
    start: impl Fn() -> Result<Numbers<R>> + Send + Sync + 'static,
) -> Result<Arc<dyn Bytes>> {
    if text.require(count.saturating_mul(2).saturating_sub(1)).is_err() {
        let cause = format!("the text is cut short: it cannot hold the {count} numbers that are needed");
        return Err(Error::incomplete(cause, "Copy or download the file again"));
    }
    let start = Arc::new(start);
    let again = start.clone();
    let values = Decoded::new(count.saturating_mul(dtype.bytes() as u64), move || {
        Ok(Box::new(Parsed { numbers: start()?, dtype, count, done: 0, ready: io::Cursor::default() }))
    });
    let review = move || again().map(|numbers| numbers.review(dtype, count)).unwrap_or_default();
    Ok(Arc::new(Reviewed { values, review }))
}

struct Reviewed<F> {
    values: Decoded,
    review: F,
}

impl<F: Fn() -> Vec<String> + Send + Sync> Bytes for Reviewed<F> {
    fn read_at(&self, offset: u64, out: &mut [u8]) -> Result<()> {
        self.values.read_at(offset, out)
    }

    fn require(&self, needed: u64) -> Result<()> {
        self.values.require(needed)
    }

    fn length(&self) -> Result<u64> {
        self.values.length()
    }

    fn verify(&self) -> Result<()> {
        self.values.verify()
    }

    fn review(&self) -> Vec<String> {
        (self.review)()
    }
}

struct Parsed<R> {
    numbers: Numbers<R>,
    dtype: DataType,
    count: u64,
    done: u64,
    ready: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Read for Parsed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            let wanted = (self.count - self.done).min(4096) as usize;
            if wanted == 0 {
                // A gzip wrapper has its checksum at the end.
                super::bytes::drain(&mut self.numbers.reader).map_err(io::Error::other)?;
            }
            let mut batch = vec![0; wanted * self.dtype.bytes()];
            let found = self.numbers.fill(self.dtype, &mut batch).map_err(io::Error::other)?;
            self.done += found as u64;
            if found < wanted {
                let cause = format!("the text is cut short after {} of {} numbers", self.done, self.count);
                return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
            }
            Endian::Little.convert(&mut batch, self.dtype.bytes());
            self.ready = io::Cursor::new(batch);
        }
        self.ready.read(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{notes_on, read_bytes};

    #[test]
    fn words_survive_any_buffer_size() {
        let text = "\u{feff}# one 1\r\n 12,\t-3.5;\r\n\n#two\r7 # three";
        for capacity in 1..12 {
            let mut numbers = Numbers::listed(io::BufReader::with_capacity(capacity, text.as_bytes()));
            let mut read = [0f64; 4];
            assert_eq!(numbers.fill(DataType::F64, bytemuck::cast_slice_mut(&mut read)).unwrap(), 3);
            assert_eq!(read, [12.0, -3.5, 7.0, 0.0]);
        }
    }

    #[test]
    fn lines_may_end_in_a_bare_carriage_return() {
        let vtk = "# vtk DataFile Version 3.0\r\rASCII\rDATASET STRUCTURED_POINTS\rDIMENSIONS 2 1 1\rPOINT_DATA 2\r\
                   SCALARS a float\rLOOKUP_TABLE default\r10 13\r";
        for file in [
            // These two hold binary values that look like line ends.
            "NRRD0004\rtype: uchar\rdimension: 1\rsizes: 2\rencoding: raw\r\r\n\r",
            "ObjectType = Image\rNDims = 2\rDimSize = 2 1\rElementType = MET_UCHAR\rElementDataFile = LOCAL\r\n\r",
            "\r\r1 0 0 0\r1 1 0 0\r1 0 1 0\r2 0 0 1\r1 1 0 0 0\r10 13\r",
            "# a\robject 1 class gridpositions counts 2\robject 2 class array items 2 data follows\r10\r13\r",
            vtk,
        ] {
            assert_eq!(read_bytes(file.as_bytes()).unwrap().1, [10.0, 13.0], "{file:?}");
        }
        let binary = read_bytes(vtk.replace("ASCII", "BINARY").as_bytes());
        assert!(binary.unwrap_err().to_string().contains("carriage return"));
    }

    #[test]
    fn integers_are_exact_or_refused() {
        let mut read = [0u64; 2];
        let text = b"18446744073709551615 3.0";
        Numbers::new(&text[..]).fill(DataType::U64, bytemuck::cast_slice_mut(&mut read)).unwrap();
        assert_eq!(read, [u64::MAX, 3]);
        for word in ["128", "-129", "1.5", "nan", "inf"] {
            assert!(Numbers::new(word.as_bytes()).fill(DataType::I8, &mut [0]).is_err(), "{word}");
        }
    }

    #[test]
    fn too_few_numbers_are_reported_as_a_cut() {
        let open = |count| values(&b"10 20 30".to_vec(), DataType::U8, count, || Ok(Numbers::new(&b"10 20 30"[..])));
        let mut read = [0; 2];
        open(3).unwrap().read_at(1, &mut read).unwrap();
        assert_eq!(read, [20, 30]);
        assert!(open(4).unwrap().read_at(2, &mut read).unwrap_err().to_string().contains("after 3 of 4"));
        assert!(open(u64::MAX).is_err());
    }

    /// A NRRD, a MetaImage, a VTK image and a legacy VTK file, each of three floats.
    fn files_of(numbers: &str) -> [String; 4] {
        [
            format!("NRRD0004\ntype: float\ndimension: 1\nsizes: 3\nencoding: text\n\n{numbers}\n"),
            format!(
                "NDims = 1\nDimSize = 3\nBinaryData = False\nElementType = MET_FLOAT\n\
                 ElementDataFile = LOCAL\n{numbers}"
            ),
            format!(
                "<VTKFile type=\"ImageData\"><ImageData><Piece Extent=\"0 2 0 0 0 0\"><PointData>\
                 <DataArray type=\"Float32\">{numbers}</DataArray></PointData></Piece></ImageData></VTKFile>"
            ),
            format!("{LEGACY}SCALARS a float\nLOOKUP_TABLE default\n{numbers}\n"),
        ]
    }

    const LEGACY: &str =
        "# vtk DataFile Version 3.0\n\nASCII\nDATASET STRUCTURED_POINTS\nDIMENSIONS 3 1 1\nPOINT_DATA 3\n";

    #[test]
    fn numbers_too_large_for_their_type_get_a_note() {
        let note = "numbers too large for f32 are read as infinity: 2, such as 1e39; declare them as f64";
        for file in files_of("1e39 2 -4D+38") {
            assert_eq!(notes_on(file.as_bytes()), [note], "{file}");
            assert_eq!(read_bytes(file.as_bytes()).unwrap().1, [f64::INFINITY, 2.0, f64::NEG_INFINITY]);
        }
        for file in files_of("inf -1.#INF 3.4028235e38") {
            assert!(notes_on(file.as_bytes()).is_empty(), "{file}");
        }
        let doubles = files_of("1e39 2 1e999")[0].replace("float", "double");
        assert_eq!(notes_on(doubles.as_bytes()), ["numbers too large for f64 are read as infinity: 1, such as 1e999"]);
        let colours = |numbers| notes_on(format!("{LEGACY}COLOR_SCALARS a 1\n{numbers}\n").as_bytes());
        assert!(colours("0 0.5 1").is_empty());
        assert_eq!(colours("0 128 255"), ["colours outside 0 to 1 are clamped: 2, such as 128"]);
    }

    #[test]
    fn bare_and_detached_text_get_that_note_too() {
        let folder = tempfile::tempdir().unwrap();
        let header = "NRRD0004\ntype: float\ndimension: 2\nsizes: 2 2\nencoding: text\ndata file: LIST\na.txt\nb.txt\n";
        for (name, text) in [("a.txt", "65504 70000"), ("b.txt", "1e39 2"), ("c.nhdr", header)] {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        let notes = |name: &str, raw| {
            let hints = crate::Hints { raw, ..Default::default() };
            crate::open(&folder.path().join(name), &hints).unwrap().1.notes
        };
        assert!(notes("a.txt", "2,1,1:f16".parse().ok())[1].contains("f16 are read as infinity: 1, such as 70000"));
        assert!(notes("c.nhdr", None)[0].starts_with("b.txt: numbers too large for f32"));
    }

    #[test]
    fn numbers_that_are_left_over_get_a_note() {
        let dx = |numbers| {
            format!(
                "object 1 class gridpositions counts 3\nobject 2 class array items 3 data follows\n{numbers}\nend\n"
            )
        };
        let [nrrd, metaimage, ..] = files_of("1,5 2,5 3,5");
        let [_, _, vtk, _] = files_of("1 2 3 4");
        for file in [nrrd, metaimage, vtk, dx("1,5 2,5 3,5")] {
            assert!(notes_on(file.as_bytes())[0].starts_with("numbers after the first 3 are not used"), "{file}");
        }
        assert!(notes_on(dx("1, 2, 3 # 4").as_bytes()).is_empty());
    }
}
