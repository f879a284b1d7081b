//! The many ways in which a variable marks missing values, brought down to a header's one fill.

use std::ops::Range;

use rayon::prelude::*;

use super::variable::Variable;
use crate::array::{Array, Layout};
use crate::array_source::ArraySource;
use crate::error::Result;
use crate::volume::{
    Access, Attribute, Attributes, Convert, DataType, Header, Progress, Source, for_each_slab, with_type,
};

/// Our own attribute: `_FillValue` is there only to keep NetCDF's default from applying.
pub(super) const UNUSED_FILL: &str = "fill_value_is_unused";

/// Integers that declare no fill are searched for missing values, since one would make many exports floats.
const MOST_BYTES_SEARCHED: u64 = 256 << 20;

/// What NetCDF puts where nothing was written, in the machine's byte order.
pub fn default_fill(dtype: DataType) -> Vec<u8> {
    use DataType::*;
    let number = match dtype {
        I64 => return (i64::MIN + 2).to_ne_bytes().into(),
        U64 => return (u64::MAX - 1).to_ne_bytes().into(),
        I8 | I16 | I32 => dtype.nearest(f64::MIN) + 1.0,
        U8 | U16 | U32 => dtype.nearest(f64::MAX),
        _ => 9.969_209_968_386_869e36,
    };
    bytes_of(dtype, &[number])
}

fn bytes_of(dtype: DataType, numbers: &[f64]) -> Vec<u8> {
    let mut bytes = vec![0; numbers.len() * dtype.bytes()];
    dtype.encode(numbers, &mut bytes);
    bytes
}

impl Variable {
    /// The type that the stored bits stand for.
    fn meant_type(&self) -> Result<DataType> {
        use DataType::*;
        let stored = self.stored_type()?;
        let pair = [(I8, U8), (I16, U16), (I32, U32), (I64, U64)].into_iter().find(|p| p.0 == stored || p.1 == stored);
        Ok(match (pair, self.attributes.text("_Unsigned").map(str::to_lowercase).as_deref()) {
            (Some((_, unsigned)), Some("true")) => unsigned,
            (Some((signed, _)), Some("false")) => signed,
            _ => stored,
        })
    }

    /// An attribute has the sign of the file's type, and the same bits as the value that it means.
    fn as_meant(&self, number: f64, meant: DataType) -> f64 {
        let wraps =
            |stored: DataType| stored != meant && stored.nearest(number) == number && meant.nearest(number) != number;
        match self.stored_type().is_ok_and(wraps) {
            true => number - 2f64.powi(8 * meant.bytes() as i32).copysign(number),
            false if meant.is_float() => meant.nearest(number),
            false => number,
        }
    }

    fn fills(&self, dtype: DataType) -> Vec<f64> {
        let listed = ["_FillValue", "missing_value"].into_iter().flat_map(|name| self.attributes.numbers(name));
        listed
            .map(|fill| self.as_meant(fill, dtype))
            .filter(|&fill| dtype.is_float() || dtype.nearest(fill) == fill)
            .collect()
    }

    /// A header with the type, the packing and the declared fill.
    pub fn packed_header(&self, layout: &Layout) -> Result<Header> {
        let mut header = layout.header(self.meant_type()?);
        header.scale = self.attributes.numbers("scale_factor").first().copied().unwrap_or(1.0);
        header.offset = self.attributes.numbers("add_offset").first().copied().unwrap_or(0.0);
        let fills = self.fills(header.dtype);
        // NaN is "no data" anyway, so a number is the better use of the one fill that a header has.
        header.fill = fills.iter().find(|fill| !fill.is_nan()).or(fills.first()).copied();
        Ok(header)
    }

    /// The least and greatest stored value that is valid.
    fn valid_range(&self, header: &Header, notes: &mut Vec<String>) -> [f64; 2] {
        let all = [f64::NEG_INFINITY, f64::INFINITY];
        let end = |side: usize| {
            let given = |name, index| Some((name, *self.attributes.numbers(name).get(index)?));
            let pair = given("valid_range", 1).and(given("valid_range", side));
            let (name, number) = pair.or(given(["valid_min", "valid_max"][side], 0)).filter(|own| !own.1.is_nan())?;
            // CF wants the packed type here. A float on packed integers is a physical value.
            let is_float = matches!(self.attributes.get(name), Some(Attribute::Numbers(dtype, _)) if dtype.is_float());
            Some(match is_float && header.is_scaled() && !header.dtype.is_float() {
                true => (((number - header.offset) / header.scale).round(), header.scale < 0.0),
                false => (self.as_meant(number, header.dtype), false),
            })
        };
        let mut range = all;
        for (side, (number, is_swapped)) in (0..2).filter_map(|side| Some((side, end(side)?))) {
            range[side ^ usize::from(is_swapped)] = number;
        }
        if range[0] > range[1] {
            notes.push(format!("the valid range of {} is empty, and is not applied", self.name));
            return all;
        }
        if header.dtype.is_float() { range } else { [range[0].ceil(), range[1].floor()] }
    }

    /// Opens the values, with every missing one turned into the header's fill or NaN.
    pub(super) fn open_masked(
        &self,
        mut header: Header,
        layout: Layout,
        has_default: bool,
        notes: &mut Vec<String>,
    ) -> Result<ArraySource> {
        let (dtype, range) = (header.dtype, self.valid_range(&header, notes));
        let mut marks = bytes_of(dtype, &self.fills(dtype));
        // The NetCDF manual exempts bytes, whose range is too small to give up a value.
        if has_default && dtype.bytes() > 1 && self.attributes.get("_FillValue").is_none() {
            marks.extend(default_fill(self.stored_type()?));
        }
        let beyond = [f64::MIN, f64::MAX]
            .map(|end| dtype.nearest(end))
            .into_iter()
            .find(|end| !(range[0]..=range[1]).contains(end));
        let marks = Marks { dtype, values: marks, range };
        let is_declared = header.fill.is_some() && self.attributes.get(UNUSED_FILL).is_none();
        if !dtype.is_float() && !is_declared {
            let mut first = [0.0];
            dtype.decode(&marks.values, &mut first);
            header.fill = if marks.values.is_empty() { beyond } else { Some(first[0]) };
            if header.fill.is_some() && header.total_bytes() <= MOST_BYTES_SEARCHED {
                let is_found = marks.occur_in(&self.open_plain()?)?;
                header.fill.take_if(|_| !is_found);
            }
            let Some(fill) = header.fill else { return self.open_under(header, layout) };
            notes.push(match beyond {
                Some(_) => format!("values of {} outside its valid range are missing, and read as {fill}", self.name),
                None => format!("{} declares no fill of its own, and NetCDF takes {fill} for missing", self.name),
            });
        }
        let fill = header.fill.unwrap_or(f64::NAN);
        let is_fill = |mark: &[u8]| mark == bytes_of(dtype, &[fill]);
        let source = self.open_under(header.clone(), layout.clone())?;
        if beyond.is_none() && marks.values.chunks(dtype.bytes()).all(is_fill) {
            return Ok(source);
        }
        ArraySource::new(header, layout, Masked { array: source.into_array(), marks, fill })
    }
}

struct Marks {
    dtype: DataType,
    /// As stored bytes, which keep every bit of a 64-bit integer.
    values: Vec<u8>,
    range: [f64; 2],
}

impl Marks {
    /// Whether any of the stored values is missing. With `fill`, those become it.
    fn find(&self, bytes: &mut [u8], fill: Option<f64>) -> bool {
        with_type!(self.dtype, T => {
            let marks: Vec<T> = bytemuck::pod_collect_to_vec(&self.values);
            let [least, most] = self.range.map(T::nearest);
            let is_bounded = self.range.iter().any(|end| end.is_finite());
            let is_beyond = |value: &T| (*value < least) | (*value > most);
            let pieces = bytemuck::cast_slice_mut::<_, T>(bytes).par_chunks_mut(1 << 14).map(|piece| {
                // Folds with no early exit vectorize, and most pieces have nothing to change.
                let has = |mark: &T| piece.iter().fold(false, |any, value| any | (value == mark));
                let is_found = marks.iter().any(has) || is_bounded && piece.iter().fold(false, |any, value| any | is_beyond(value));
                if let Some(fill) = fill.filter(|_| is_found).map(T::nearest) {
                    piece.iter_mut().filter(|value| is_beyond(value) || marks.contains(value)).for_each(|value| *value = fill);
                }
                is_found
            });
            pieces.reduce(|| false, |a, b| a | b)
        })
    }

    fn occur_in(&self, source: &dyn Source) -> Result<bool> {
        let mut is_found = false;
        for_each_slab(source, 0..source.header().frames, |slab| {
            is_found = is_found || self.find(slab, None);
            Progress::check_all()
        })?;
        Ok(is_found)
    }
}

struct Masked {
    array: Box<dyn Array>,
    marks: Marks,
    fill: f64,
}

impl Array for Masked {
    fn read_box(&self, ranges: &[Range<usize>], out: &mut [u8]) -> Result<()> {
        // A plain file is read in pieces that are still in the cache when they are searched.
        const IN_CACHE: usize = 1 << 18;
        let outermost = ranges.iter().position(|range| range.len() > 1);
        if let Some(cut) = outermost.filter(|_| out.len() > IN_CACHE && self.access() == Access::Plain) {
            let step = out.len() / ranges[cut].len();
            let count = (IN_CACHE / step).max(1);
            return out.par_chunks_mut(count * step).enumerate().try_for_each(|(i, out)| {
                let (mut piece, start) = (ranges.to_vec(), ranges[cut].start + i * count);
                piece[cut] = start..start + out.len() / step;
                self.read_box(&piece, out)
            });
        }
        self.array.read_box(ranges, out)?;
        self.marks.find(out, Some(self.fill));
        Ok(())
    }

    fn access(&self) -> Access {
        self.array.access()
    }

    fn finish(&self) -> Result<()> {
        self.array.finish()
    }
}

/// Watches integers that declare no fill on their way into NetCDF. If its default is among them, readers would take
/// that for missing, so a value that is not among them has to be declared.
pub(crate) struct SpareFill {
    dtype: DataType,
    /// Of the values that differ from the default only in their low 16 bits, by those bits.
    is_used: Vec<bool>,
}

impl SpareFill {
    /// The most that its attributes add to a header.
    pub const BYTES: usize = 128;

    pub fn for_variable(dtype: DataType, attributes: &Attributes) -> Option<Self> {
        let is_needed = !dtype.is_float() && attributes.get("_FillValue").is_none();
        is_needed.then(|| Self { dtype, is_used: vec![false; 1 << (8 * dtype.bytes()).min(16)] })
    }

    fn default_bits(&self) -> u64 {
        let mut bits = 0;
        Self::for_each_bits(self.dtype, &default_fill(self.dtype), |own| bits = own);
        bits
    }

    fn for_each_bits(dtype: DataType, bytes: &[u8], mut visit: impl FnMut(u64)) {
        match dtype.bytes() {
            1 => bytes.iter().for_each(|&own| visit(own.into())),
            2 => bytes.as_chunks().0.iter().for_each(|&own| visit(u16::from_ne_bytes(own).into())),
            4 => bytes.as_chunks().0.iter().for_each(|&own| visit(u32::from_ne_bytes(own).into())),
            _ => bytes.as_chunks().0.iter().for_each(|&own| visit(u64::from_ne_bytes(own))),
        }
    }

    pub fn observe(&mut self, bytes: &[u8]) {
        let high = self.default_bits() >> 16;
        Self::for_each_bits(self.dtype, bytes, |bits| {
            if bits >> 16 == high {
                self.is_used[bits as u16 as usize] = true;
            }
        });
    }

    /// The attributes to add, or a note if every value is taken.
    pub fn conclude(self, name: &str, notes: &mut Vec<String>) -> Attributes {
        let (default, mut attributes) = (self.default_bits(), Attributes::default());
        let low = usize::from(default as u16);
        if !self.is_used[low] {
            return attributes;
        }
        let unused = (0..self.is_used.len()).filter(|&bits| !self.is_used[bits]);
        // Our own fills are f64, which tells large integers apart only in steps of 2048.
        let unused = unused.filter(|bits| self.dtype.bytes() < 8 || bits % 2048 == 0);
        let Some(spare) = unused.min_by_key(|bits| bits.abs_diff(low)) else {
            notes.push(format!(
                "{name} takes every value, so some readers will see NetCDF's default fill in it as missing"
            ));
            return attributes;
        };
        let mut bytes = (default >> 16 << 16 | spare as u64).to_le_bytes()[..self.dtype.bytes()].to_vec();
        crate::Endian::Little.convert(&mut bytes, self.dtype.bytes());
        attributes.set("_FillValue", Attribute::Numbers(self.dtype, bytes));
        attributes.set(UNUSED_FILL, Attribute::text("true"));
        attributes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytes::Endian;
    use crate::dense::Dense;

    #[test]
    fn a_large_box_of_a_plain_file_is_masked_in_every_piece() {
        let (values, mut file) =
            (Vec::from_iter((0..3 * 400 * 300).map(|i| (i % 977) as f32)), tempfile::tempfile().unwrap());
        std::io::Write::write_all(&mut file, bytemuck::cast_slice(&values)).unwrap();
        let bytes = std::sync::Arc::new(file);
        let array = Box::new(Dense { bytes, offset: 0, endian: Endian::NATIVE, width: 4, shape: vec![3, 400, 300] });
        let marks = Marks { dtype: DataType::F32, values: 5f32.to_ne_bytes().into(), range: [0.0, 900.0] };
        let (masked, mut read) = (Masked { array, marks, fill: -1.0 }, vec![0f32; 2 * 390 * 290]);
        assert_eq!(masked.access(), Access::Plain);
        masked.read_box(&[1..3, 7..397, 4..294], bytemuck::cast_slice_mut(&mut read)).unwrap();
        for (i, found) in read.into_iter().enumerate() {
            let value = values[((1 + i / (390 * 290)) * 400 + 7 + i / 290 % 390) * 300 + 4 + i % 290];
            assert_eq!(found, if value == 5.0 || value > 900.0 { -1.0 } else { value });
        }
    }
}
