//! Gaussian cube files. The header's third axis varies fastest, so it is x.

use std::io::{self, BufRead, BufReader, Read};

use super::array::Layout;
use super::array_source::ArraySource;
use super::bytes::skip;
use super::text::{self, Numbers, read_line};
use super::{Endian, Hints, Input, Opened, Reader};
use crate::error::{Error, Result};
use crate::number::{parse_integer, parse_number};
use crate::volume::{DataType, Geometry, Header, PerAxis, Size, World};

pub(super) const READER: Reader = Reader {
    name: "cube",
    recognises: |input| Grid::parse(&mut Lines::new(input.head_text().as_bytes())).is_some(),
    open,
};

struct Lines<R> {
    reader: R,
    position: u64,
}

impl<R: BufRead> Lines<R> {
    fn new(reader: R) -> Self {
        Self { reader, position: 0 }
    }

    /// The words of the next line that has any.
    fn words(&mut self) -> Result<Vec<String>> {
        while let Some(line) = read_line(&mut self.reader, &mut self.position)? {
            let words = line.split_whitespace().take_while(|word| !word.starts_with(['#', '!']));
            let words: Vec<String> = words.map(str::to_owned).collect();
            if !words.is_empty() {
                return Ok(words);
            }
        }
        Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }

    /// A count, a vector, and whatever number follows.
    fn counted_vector(&mut self) -> Option<(i32, World, Option<i32>)> {
        let words = self.words().ok()?;
        let ([count, x, y, z], rest) = words.split_first_chunk().filter(|(_, rest)| rest.len() <= 1)?;
        let vector = World::new(parse_number(x)?, parse_number(y)?, parse_number(z)?);
        Some((count.parse().ok()?, vector, rest.first().and_then(|word| parse_integer(word))))
    }
}

/// The first six lines.
struct Grid {
    /// Negative when a list of orbitals follows the atoms.
    atoms: i32,
    origin: World,
    values_per_point: Option<i32>,
    /// Negative when lengths are in angstroms.
    counts: PerAxis<i32>,
    steps: PerAxis<World>,
}

impl Grid {
    fn parse(lines: &mut Lines<impl BufRead>) -> Option<Self> {
        let mut comment = || read_line(&mut lines.reader, &mut lines.position).ok().flatten();
        let comments = [comment()?, comment()?];
        let (atoms, origin, values_per_point) = lines.counted_vector()?;
        let [z, y, x] = [lines.counted_vector()?, lines.counted_vector()?, lines.counted_vector()?];
        let (counts, steps) = (PerAxis::new(x.0, y.0, z.0), PerAxis::new(x.1, y.1, z.1));
        // A table of numbers in four columns would otherwise pass.
        let is_row = |line: &String| {
            line.split_whitespace().map(parse_number).collect::<Option<Vec<_>>>().is_some_and(|row| row.len() >= 4)
        };
        let is_grid = !counts.to_array().contains(&0) && z.2.is_none() && !comments.iter().all(is_row);
        is_grid.then_some(Self { atoms, origin, values_per_point, counts, steps })
    }
}

/// The numbers of the orbitals, which follow their count over as many lines as they need.
fn orbitals(lines: &mut Lines<impl BufRead>) -> Result<Vec<String>> {
    let malformed = || Error::damaged("the atom count is negative, but no list of orbitals follows the atoms");
    let mut words = lines.words()?;
    let count: usize = words.remove(0).parse().map_err(|_| malformed())?;
    while words.len() < count {
        words.extend(lines.words()?);
    }
    let is_list = count > 0 && words.len() == count && words.iter().all(|word| word.parse::<i64>().is_ok());
    is_list.then_some(words).ok_or_else(malformed)
}

fn open(input: &Input, _: &Hints) -> Result<Opened> {
    let mut lines = Lines::new(input.reader()?);
    let grid = Grid::parse(&mut lines).ok_or_else(|| Error::damaged("its header is not a cube file's"))?;
    for atom in 1..=grid.atoms.unsigned_abs() {
        if !(4..=5).contains(&lines.words()?.len()) {
            return Err(Error::damaged(format!("the line of atom {atom} is not a number, a charge and a position")));
        }
    }
    let mut notes = Vec::new();
    let mut channels = grid.values_per_point.unwrap_or(1).max(1) as usize;
    if grid.atoms < 0 {
        let orbitals = orbitals(&mut lines)?;
        // Some writers repeat the number of orbitals as the number of values.
        channels = if channels == orbitals.len() { channels } else { channels * orbitals.len() };
        notes.extend((orbitals.len() > 1).then(|| format!("the channels are the orbitals {}", orbitals.join(", "))));
    }
    let size = Size::from_fn(|axis| grid.counts[axis].unsigned_abs() as usize);
    let mut header = Header { channels, ..Header::new(size, DataType::F64) };
    header.geometry = Geometry::from_steps(Some(grid.origin), grid.steps, None);
    header.geometry.set_unit(if grid.counts.to_array().iter().any(|&count| count < 0) { "angstrom" } else { "bohr" });
    header.metadata.dropped.extend((grid.atoms != 0).then(|| "atoms".to_owned()));
    header.check_read()?;

    let (count, start, own) = (header.total_bytes() / 8, lines.position, Input::open(&input.path)?);
    let values = text::values(&*input.bytes()?, DataType::F64, count, move || {
        let mut reader = own.reader()?;
        skip(&mut reader, start)?;
        Ok(Numbers::new(BufReader::with_capacity(
            1 << 16,
            NoSurplus { reader, count, seen: 0, previous: b' ', in_comment: false },
        )))
    })?;
    let layout = Layout::interleaved(&header);
    Ok(Opened { notes, ..Opened::new(ArraySource::dense(header, layout, values, 0, Endian::Little)?) })
}

/// Fails on more than `count` numbers. Nothing else shows that a header left out its orbitals or its values per point.
struct NoSurplus<R> {
    reader: R,
    count: u64,
    seen: u64,
    previous: u8,
    in_comment: bool,
}

impl<R: Read> Read for NoSurplus<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.reader.read(out)?;
        for &byte in &out[..length] {
            self.in_comment = byte != b'\n' && (self.in_comment || byte == b'#' && self.previous <= b' ');
            self.seen += u64::from(self.previous <= b' ' && (b'+'..=b'9').contains(&byte) && !self.in_comment);
            self.previous = byte;
        }
        if self.seen > self.count {
            let cause = format!("there are more than the {} numbers that the header calls for", self.count);
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::read_bytes;

    fn cube(atoms: &str, first_count: i32, rest: &str) -> Result<(Header, Vec<f64>)> {
        let text =
            format!("\u{feff}title\n\n{atoms}\n{first_count} 0.5 0 0\n1 0 0.25 0\n2 0 0 2.0D0\n8 8.0 0 0 0\n{rest}");
        read_bytes(text.replace('\n', "\r\n").as_bytes())
    }

    #[test]
    fn the_third_axis_is_x() {
        let (header, values) = cube("1 1 2 3", 3, "1 2\n3.0E0 4\n5 6.0-100\n").unwrap();
        assert_eq!((header.size, values), (Size::new(2, 1, 3), vec![1.0, 2.0, 3.0, 4.0, 5.0, 6e-100]));
        assert_eq!(header.geometry.world_at(PerAxis::new(1.0, 0.0, 2.0)), World::new(2.0, 2.0, 5.0));
        assert_eq!(header.geometry.axes.x.unit.as_deref(), Some("bohr"));
    }

    #[test]
    fn a_negative_count_means_angstroms() {
        let (header, _) = cube("1 0 0 0", -1, "1 2").unwrap();
        assert_eq!(
            (header.geometry.axes.z.unit.as_deref(), header.geometry.axes.z.spacing),
            (Some("angstrom"), Some(0.5))
        );
    }

    #[test]
    fn orbitals_and_values_per_point_are_channels() {
        for (atoms, list) in [("-1 0 0 0", "2 7\n8\n"), ("-1 0 0 0 2", "2 7 8\n"), ("1 0 0 0 2", "")] {
            let (header, values) = cube(atoms, 1, &format!("{list}1 2 3 4")).unwrap();
            assert_eq!((header.channels, values), (2, vec![1.0, 2.0, 3.0, 4.0]), "{atoms}");
            assert_eq!(header.metadata.dropped, ["atoms"]);
        }
    }

    #[test]
    fn a_wrong_number_of_values_is_an_error() {
        let message = |atoms, rest| cube(atoms, 1, rest).unwrap_err().to_string();
        assert!(message("1 0 0 0", "1.5").contains("cut short"));
        assert!(message("1 0 0 0", "1 7\n1.5 2.5").contains("more than the 2"));
        assert!(message("-1 0 0 0", "1.5 2.5").contains("orbitals"));
    }
}
