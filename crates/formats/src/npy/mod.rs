//! NumPy's `.npy` files.

mod literal;
#[cfg(test)]
pub(super) mod tests;

use std::io::{Read, Write};

use literal::Literal;

use super::array::{Layout, Role};
use super::common::data_files::{Data, Position};
use super::common::losses;
use super::output::write_values;
use super::{AxisOrder, Endian, Hint, Hints, Input, Opened, Output, Part, Reader, Storage, Writer};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::setting::AXES;
use crate::volume::{DataType, Header, Metadata, Source};

const MAGIC: &[u8] = b"\x93NUMPY";

pub(super) const READER: Reader = Reader { name: "numpy", recognises: |input| input.head.starts_with(MAGIC), open };

pub(super) const WRITER: Writer = Writer {
    title: "NumPy",
    extensions: &["npy", "npy.gz"],
    is_compressed: false,
    storage: |header| Storage::plain(header.dtype),
    losses: |header| Ok(lost(header)),
    keeps: &[Part::Complex],
    write,
};

fn open(input: &Input, hints: &Hints) -> Result<Opened> {
    Preamble::read(&mut input.binary_reader()?)?.open(Position::of(input, 0)?.plain()?, hints)
}

/// A small array of plain numbers, whole.
pub struct Table {
    /// As NumPy gives it.
    pub shape: Vec<usize>,
    pub dtype: DataType,
    /// Row by row. An array of more than two dimensions is not read.
    pub values: Vec<f64>,
}

pub(super) fn table(input: &Input) -> Result<Table> {
    if !input.head.starts_with(MAGIC) {
        return Err(Error::invalid("this is not a .npy file, nor a .npz", "Save the array with numpy.save"));
    }
    Preamble::read(&mut input.binary_reader()?)?.table(Position::of(input, 0)?.plain()?)
}

/// What precedes an array's values.
pub(super) struct Preamble {
    /// Slowest in the file first.
    pub shape: Vec<usize>,
    is_fortran: bool,
    element: Element,
    /// In bytes.
    pub length: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Element {
    dtype: DataType,
    endian: Endian,
    /// The values in a complex number or a record.
    parts: usize,
    is_complex: bool,
}

impl Preamble {
    pub fn read(reader: &mut dyn Read) -> Result<Self> {
        let (mut start, mut length) = ([0; 8], [0; 4]);
        reader.read_exact(&mut start)?;
        let width = match start[6] {
            _ if !start.starts_with(MAGIC) => return Err(Error::damaged("the array does not begin as a .npy file")),
            1 => 2,
            2 | 3 => 4,
            version => return Err(Error::unsupported(format!("version {version} of .npy"), "Save it as version 3")),
        };
        reader.read_exact(&mut length[..width])?;
        let length = u32::from_le_bytes(length);
        if length > 1 << 20 {
            return Err(Error::damaged(format!("the header claims a length of {length} bytes")));
        }
        let mut dictionary = vec![0; length as usize];
        reader.read_exact(&mut dictionary)?;
        let dictionary = decode(&dictionary);
        let damaged = || Error::damaged("the header does not give the array's type, order and shape");
        let fields = Literal::parse(&dictionary).ok_or_else(damaged)?;
        let mut shape = fields.get("shape").and_then(Literal::shape).ok_or_else(damaged)?;
        let is_fortran = match fields.get("fortran_order") {
            Some(Literal::Word("True" | "true" | "1")) => true,
            Some(Literal::Word("False" | "false" | "0")) => false,
            _ => return Err(damaged()),
        };
        if is_fortran {
            shape.reverse();
        }
        let element = Element::of(fields.get("descr").ok_or_else(damaged)?)?;
        Ok(Self { shape, is_fortran, element, length: (start.len() + width) as u64 + u64::from(length) })
    }

    /// Opens the array whose preamble is at the start of `data`.
    pub fn table(&self, data: Data) -> Result<Table> {
        let (mut shape, dtype, mut values) = (self.shape.clone(), self.element.dtype, Vec::new());
        if self.element.parts > 1 {
            return Err(Error::invalid("plain numbers are needed, not records", "Save them as float32"));
        }
        if (1..=2).contains(&shape.len()) && !shape.contains(&0) {
            let source = self.open(data, &Hints::default())?.source;
            let array = crate::volume::Volume::read(&*source, 0)?;
            source.finish()?;
            values.resize(shape.iter().product(), 0.0);
            dtype.decode(array.bytes(), &mut values);
        }
        if self.is_fortran {
            shape.reverse();
            if let [rows, columns] = shape[..] {
                values = (0..values.len()).map(|i| values[i % columns * rows + i / columns]).collect();
            }
        }
        Ok(Table { shape, dtype, values })
    }

    pub fn open(&self, data: Data, hints: &Hints) -> Result<Opened> {
        let Element { dtype, endian, parts, is_complex } = self.element;
        let mut notes = Vec::new();
        if self.is_fortran && self.shape.len() > 1 {
            notes.push("the array is in Fortran order, so its shape is reversed: its first index is fastest".into());
        }
        let frames_first = AxisOrder(vec![Role::Frame, Role::Z, Role::Y, Role::X]);
        let order = hints.axes.as_ref().or((parts > 1 && self.shape.len() == 4).then_some(&frames_first));
        let mut layout = Layout::of_bare_array(&self.shape, order, &mut notes)?;
        // In Fortran order the shape is reversed, so NumPy's last axis comes first.
        let image = match self.shape[..] {
            [channels @ 2..=4, _, _] if self.is_fortran => Some((channels, "cxy")),
            [_, _, channels @ 2..=4] if !self.is_fortran => Some((channels, "yxc")),
            _ => None,
        };
        if let Some((channels, axes)) = image.filter(|_| order.is_none() && parts == 1) {
            notes.push(format!(
                "it is taken as a volume; if it is an image with {channels} channels, add {AXES} = {axes}"
            ));
        }
        if parts > 1 {
            if layout.0.iter().any(|&(role, _)| role == Role::Channel) {
                let fix = "Save one field, or the real and imaginary parts, as a plain array";
                return Err(Error::unsupported("an array of records or complex numbers with a channel axis", fix));
            }
            layout.0.push((Role::Channel, parts));
            notes.push(format!("the {parts} parts of each record or complex number are taken as channels"));
        }
        let mut header = layout.header(dtype);
        header.metadata.kind = Metadata::COMPLEX.filter(|_| is_complex);
        let usual = Layout::interleaved(&header);
        let place = |role| usual.0.iter().position(|&(own, _)| own == role);
        // With other --axes the values are transposed on reading, and so are not this array's any more.
        if self.is_fortran && layout.0.iter().filter_map(|&(role, _)| place(role)).is_sorted() {
            let stays = |&(role, length): &(Role, usize)| {
                layout.0.contains(&(role, length)) && (length == 1 || !matches!(role, Role::Frame | Role::Channel))
            };
            header.metadata.fortran_order = Some(std::array::from_fn(|index| stays(&usual.0[index])));
        }
        let values = Data { offset: data.offset + self.length, ..data };
        Ok(values.open(header, layout, endian, notes)?.heeding([Hint::Axes]))
    }
}

impl Element {
    fn of(description: &Literal) -> Result<Self> {
        match description {
            Literal::Text(code) | Literal::Word(code) => Self::of_code(code).ok_or_else(|| {
                let fix = "Save an array of plain numbers, as with astype('float32')";
                Error::unsupported(format!("the NumPy type {code:?}"), fix)
            }),
            Literal::Items(fields) => Self::of_record(fields).ok_or_else(|| {
                Error::unsupported("a structured array whose fields differ in type", "Save one field as a plain array")
            }),
        }
    }

    fn of_code(code: &str) -> Option<Self> {
        let endian = if code.starts_with('>') { Endian::Big } else { Endian::Little };
        let (dtype, parts) = match code.trim_start_matches(['<', '>', '|', '=']) {
            "b1" | "?" => (DataType::U8, 1),
            "c8" => (DataType::F32, 2),
            "c16" => (DataType::F64, 2),
            code => (*DataType::ALL.iter().find(|&&dtype| type_code(dtype) == code)?, 1),
        };
        Some(Self { dtype, endian, parts, is_complex: parts == 2 })
    }

    /// Fields that all have one type, such as those of CUDA's `float4`.
    fn of_record(fields: &[Literal]) -> Option<Self> {
        let field = |field: &Literal| {
            let Literal::Items(items) = field else { return None };
            let element = Self::of(items.get(1)?).ok()?;
            let shape = items.get(2).map_or(Some(Vec::new()), Literal::shape)?;
            Some(Self { parts: shape.into_iter().try_fold(element.parts, usize::checked_mul)?, ..element })
        };
        let join = |all: Self, next: Option<Self>| {
            let next = next.filter(|next| (next.dtype, next.endian) == (all.dtype, all.endian))?;
            Some(Self { parts: all.parts.checked_add(next.parts)?, ..all })
        };
        let mut fields = fields.iter().map(field);
        let first = fields.next()??;
        fields.try_fold(first, join).filter(|record| record.parts > 0).map(|all| Self { is_complex: false, ..all })
    }
}

/// Such as `f4`, with no byte order.
fn type_code(dtype: DataType) -> String {
    format!("{}{}", &dtype.name()[..1], dtype.bytes())
}

/// Such as `<f4`. Zarr 2 names types in the same way.
pub(super) fn little_endian_code(dtype: DataType) -> String {
    format!("{}{}", if dtype.bytes() == 1 { '|' } else { '<' }, type_code(dtype))
}

fn written_layout(header: &Header) -> Layout {
    let stays = header.metadata.fortran_order.unwrap_or([false, true, true, true, false]);
    let dimensions = Layout::interleaved(header).0.into_iter().zip(stays);
    let dimensions = dimensions.filter(|&((role, _), _)| !(role == Role::Channel && header.is_complex()));
    Layout(dimensions.filter(|&((_, length), stays)| stays || length > 1).map(|(dimension, _)| dimension).collect())
}

fn lost(header: &Header) -> Vec<String> {
    let mut lost = losses::of_bare_values(header);
    let layout = written_layout(header);
    // Complex numbers are the channels, so their dimensions need no guess.
    let guess = Layout::of_bare_array(&layout.shape(), None, &mut Vec::new());
    if !header.is_complex() && guess.is_ok_and(|guess| guess != layout) {
        let order = AxisOrder(layout.0.iter().map(|&(role, _)| role).collect());
        lost.push(format!("the meaning of its dimensions; open it with {AXES} = {order}"));
    }
    lost
}

/// The start of a file that holds little-endian values in C order.
pub fn preamble(dtype: DataType, shape: &[usize]) -> Vec<u8> {
    preamble_in_order(&little_endian_code(dtype), shape, false)
}

/// `shape` is slowest first in either order.
fn preamble_in_order(code: &str, shape: &[usize], is_fortran: bool) -> Vec<u8> {
    let mut lengths: Vec<_> = shape.iter().map(usize::to_string).collect();
    if is_fortran {
        lengths.reverse();
    }
    let order = if is_fortran { "True" } else { "False" };
    let shape = lengths.join(", ") + if shape.len() == 1 { "," } else { "" };
    let fields = format!("{{'descr': '{code}', 'fortran_order': {order}, 'shape': ({shape}), }}");
    // The values start at a multiple of 64 bytes, so that they can be mapped into memory.
    let length = (fields.len() + 11).next_multiple_of(64) - 10;
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), format!("{fields:0$}\n", length - 1).as_bytes()].concat()
}

fn write(source: &dyn Source, output: &Output) -> Result<()> {
    let mut sink = output.create()?;
    let header = source.header();
    let is_fortran = header.metadata.fortran_order.is_some();
    let code =
        if header.is_complex() { format!("<c{}", header.texel_bytes()) } else { little_endian_code(header.dtype) };
    sink.write_all(&preamble_in_order(&code, &written_layout(header).shape(), is_fortran))?;
    write_values(source, Endian::Little, &mut sink)?;
    sink.finish()
}
