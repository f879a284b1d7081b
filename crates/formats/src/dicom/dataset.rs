//! Reads a file's attributes as far as its pixels, and finds where those lie.
//!
//! `dicom-object` cannot tell that position, so it would load every frame to give one. It also needs the file meta
//! group, which old files lack.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use dicom_core::dictionary::{DataDictionary, DataDictionaryEntry, VirtualVr};
use dicom_core::{Tag, VR};
use dicom_dictionary_std::{StandardDataDictionary, tags};

use crate::Input;
use crate::bytes::{Bytes, DEFLATE_RATIO, Decoded, Endian, Stream, require_length, skip};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::number::parse_number;

const PREAMBLE: usize = 128;
const UNDEFINED_LENGTH: u32 = u32::MAX;
const ITEM: Tag = Tag(0xFFFE, 0xE000);
const ITEM_END: Tag = Tag(0xFFFE, 0xE00D);
const SEQUENCE_END: Tag = Tag(0xFFFE, 0xE0DD);
/// No attribute that describes pixels or geometry is longer.
const LONGEST_KEPT: u32 = 1 << 20;

/// Where the first element lies, if there is a signature.
fn after_signature(head: &[u8]) -> Option<usize> {
    [PREAMBLE, 0].into_iter().find(|&at| head.get(at..at + 4) == Some(b"DICM")).map(|at| at + 4)
}

pub fn is_dicom(head: &[u8]) -> bool {
    let holds = |part: &[u8]| head.windows(part.len()).any(|window| window == part);
    let starts_well = matches!(head, [2 | 8, 0, ..0x70, 0, ..] | [0, 8, 0, ..0x70, ..]);
    let has_size = || holds(b"\x28\0\x10\0\x02\0\0\0") && holds(b"\x28\0\x11\0\x02\0\0\0");
    after_signature(head).is_some()
        || (starts_well && (holds(b"1.2.840.10008.") || holds(b"\x28\0\x10\0US") || has_size()))
}

enum Value {
    Bytes(Vec<u8>),
    Items(Vec<DataSet>),
}

#[derive(Default)]
pub struct DataSet {
    endian: Endian,
    elements: Vec<(Tag, Value)>,
}

impl DataSet {
    fn get(&self, tag: Tag) -> Option<&Value> {
        self.elements.iter().find(|(own, _)| *own == tag).map(|(_, value)| value)
    }

    fn bytes(&self, tag: Tag) -> &[u8] {
        if let Some(Value::Bytes(bytes)) = self.get(tag) { bytes } else { &[] }
    }

    pub fn items(&self, tag: Tag) -> &[DataSet] {
        if let Some(Value::Items(items)) = self.get(tag) { items } else { &[] }
    }

    pub fn text(&self, tag: Tag) -> String {
        decode(self.bytes(tag)).trim_matches([' ', '\0']).to_owned()
    }

    /// Numbers that are written as text. Some programs write them with their language's decimal comma.
    pub fn numbers(&self, tag: Tag) -> Result<Vec<f64>> {
        let text = self.text(tag);
        if text.trim_matches(['\\', ' ']).is_empty() {
            return Ok(Vec::new());
        }
        let parse = |part: &str| parse_number(&part.replace(',', ".")).filter(|number| number.is_finite());
        let numbers: Option<_> = text.split('\\').map(parse).collect();
        numbers.ok_or_else(|| Error::damaged(format!("the attribute {tag} should hold numbers, not {text:?}")))
    }

    pub fn number(&self, tag: Tag) -> Result<Option<f64>> {
        Ok(self.numbers(tag)?.first().copied())
    }

    /// The first `N` bytes of a binary value, in the machine's order.
    pub fn binary<const N: usize>(&self, tag: Tag) -> Option<[u8; N]> {
        let mut value = *self.bytes(tag).first_chunk()?;
        self.endian.convert(&mut value, N);
        Some(value)
    }

    /// Every part of a binary value whose parts have `N` bytes, in the machine's order.
    pub fn binaries<const N: usize>(&self, tag: Tag) -> Vec<[u8; N]> {
        let mut parts = self.bytes(tag).as_chunks().0.to_vec();
        self.endian.convert(parts.as_flattened_mut(), N);
        parts
    }

    pub fn word_at(&self, tag: Tag, index: usize) -> Option<u16> {
        let mut word = *self.bytes(tag).as_chunks().0.get(index)?;
        self.endian.convert(&mut word, 2);
        Some(u16::from_ne_bytes(word))
    }

    pub fn double(&self, tag: Tag) -> Option<f64> {
        self.binary(tag).map(f64::from_ne_bytes)
    }

    pub fn word(&self, tag: Tag) -> Option<u16> {
        self.binary(tag).map(u16::from_ne_bytes)
    }
}

#[derive(Clone, Copy)]
struct Encoding {
    endian: Endian,
    is_explicit: bool,
}

/// The start of an element.
pub struct Element {
    pub tag: Tag,
    pub vr: Option<VR>,
    /// `None` where a delimiter ends it.
    pub length: Option<u32>,
    pub offset: u64,
}

struct Parser {
    stream: BufReader<Stream>,
    position: u64,
}

impl Parser {
    fn copy(&mut self, length: u64, to: &mut impl io::Write) -> Result<()> {
        let needed = self.position + length;
        self.position += io::copy(&mut self.stream.by_ref().take(length), to)?;
        require_length(needed, self.position)
    }

    fn take<const N: usize>(&mut self, endian: Endian) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        match self.stream.buffer().first_chunk() {
            Some(buffered) => {
                bytes = *buffered;
                self.stream.consume(N);
                self.position += N as u64;
            }
            None => self.copy(N as u64, &mut &mut bytes[..])?,
        }
        endian.convert(&mut bytes, N);
        Ok(bytes)
    }

    fn element(&mut self, Encoding { endian, is_explicit }: Encoding) -> Result<Element> {
        use VR::*;
        let tag = Tag(u16::from_ne_bytes(self.take(endian)?), u16::from_ne_bytes(self.take(endian)?));
        let mut vr = None;
        if is_explicit && tag.group() != ITEM.group() {
            let letters = [self.take::<1>(endian)?[0], self.take::<1>(endian)?[0]];
            let unknown = || Error::damaged(format!("the attribute {tag} has no valid value representation"));
            vr = Some(VR::from_binary(letters).ok_or_else(unknown)?);
        }
        let length = match vr {
            None => u32::from_ne_bytes(self.take(endian)?),
            Some(OB | OD | OF | OL | OV | OW | SQ | SV | UC | UN | UR | UT | UV) => {
                self.take::<2>(endian)?;
                u32::from_ne_bytes(self.take(endian)?)
            }
            Some(_) => u16::from_ne_bytes(self.take(endian)?).into(),
        };
        Ok(Element {
            tag,
            vr,
            length: Some(length).filter(|&length| length != UNDEFINED_LENGTH),
            offset: self.position,
        })
    }

    /// Reads an element's value, and keeps it if it could matter.
    fn value(&mut self, element: &Element, encoding: Encoding, depth: usize, into: &mut DataSet) -> Result<()> {
        let is_public = element.tag.group().is_multiple_of(2);
        let listed = || StandardDataDictionary.by_tag(element.tag).map(|entry| entry.vr());
        let is_sequence = match element.vr {
            None | Some(VR::UN) => is_public && listed() == Some(VirtualVr::Exact(VR::SQ)),
            vr => vr == Some(VR::SQ),
        };
        match element.length {
            Some(length) if !is_public || (!is_sequence && length > LONGEST_KEPT) => {
                self.copy(length.into(), &mut io::sink())?;
            }
            Some(length) if !is_sequence => {
                let mut bytes = Vec::new();
                self.copy(length.into(), &mut bytes)?;
                into.elements.push((element.tag, Value::Bytes(bytes)));
            }
            _ => {
                let items = self.items(element, encoding, depth + 1)?;
                into.elements.extend(is_public.then_some((element.tag, Value::Items(items))));
            }
        }
        Ok(())
    }

    fn is_inside(&self, element: &Element) -> bool {
        element.length.is_none_or(|length| self.position < element.offset + u64::from(length))
    }

    fn items(&mut self, sequence: &Element, mut encoding: Encoding, depth: usize) -> Result<Vec<DataSet>> {
        if depth > 64 {
            return Err(Error::damaged("its sequences are nested without end"));
        }
        if sequence.vr == Some(VR::UN) {
            encoding = Encoding { endian: Endian::Little, is_explicit: false };
        }
        let mut items = Vec::new();
        while self.is_inside(sequence) {
            let item = self.element(encoding)?;
            let mut set = DataSet { endian: encoding.endian, elements: Vec::new() };
            match item.tag {
                SEQUENCE_END => break,
                // The fragments of a compressed icon.
                ITEM if sequence.tag == tags::PIXEL_DATA => {
                    self.copy(item.length.unwrap_or(0).into(), &mut io::sink())?
                }
                ITEM => {}
                tag => return Err(Error::damaged(format!("the sequence {} holds {tag}, not an item", sequence.tag))),
            }
            while self.is_inside(&item) {
                match self.element(encoding)? {
                    Element { tag: ITEM_END, .. } => break,
                    element => self.value(&element, encoding, depth, &mut set)?,
                }
            }
            items.push(set);
        }
        Ok(items)
    }
}

pub struct DicomFile {
    pub set: DataSet,
    pub syntax: String,
    pub endian: Endian,
    pub pixels: Option<Element>,
    /// Where the deflated part of the file starts. Offsets then count inflated bytes.
    pub deflated_from: Option<u64>,
}

impl DicomFile {
    pub fn read(input: &Input) -> Result<Self> {
        let mut parser = Parser { stream: input.binary_reader()?, position: 0 };
        parser.copy(after_signature(&input.head).unwrap_or(0) as u64, &mut io::sink())?;
        let mut encoding = Encoding { endian: Endian::Little, is_explicit: true };
        let mut meta = DataSet::default();
        // Deflated data can start like a tag, so the group's stated length comes first.
        let mut meta_end = u64::MAX;
        while parser.position != meta_end && parser.stream.fill_buf()?.starts_with(&[2, 0]) {
            let element = parser.element(encoding)?;
            parser.value(&element, encoding, 0, &mut meta)?;
            if let (Tag(2, 0), Some(length)) = (element.tag, meta.binary(element.tag)) {
                meta_end = parser.position + u64::from(u32::from_ne_bytes(length));
            }
        }
        let syntax = meta.text(tags::TRANSFER_SYNTAX_UID);
        let deflated_from = (syntax == "1.2.840.10008.1.2.1.99").then_some(parser.position);
        if deflated_from.is_some() {
            let inflated = Box::new(flate2::bufread::DeflateDecoder::new(parser.stream));
            parser = Parser { stream: BufReader::new(inflated), position: 0 };
        }
        // Files do not always keep to the syntax that they state, so the first element decides.
        let first = parser.stream.fill_buf()?;
        if first.is_empty() {
            return Err(Error::Truncated { needed: parser.position + 8, found: parser.position });
        }
        if let [low, high, _, _, a, b, ..] = *first {
            encoding.is_explicit = VR::from_binary([a, b]).is_some();
            encoding.endian = if low == 0 && high != 0 { Endian::Big } else { Endian::Little };
        }
        let mut set = DataSet { endian: encoding.endian, elements: Vec::new() };
        let mut pixels = None;
        while pixels.is_none() && !parser.stream.fill_buf()?.is_empty() {
            let element = parser.element(encoding)?;
            match element.tag {
                tags::PIXEL_DATA | tags::FLOAT_PIXEL_DATA | tags::DOUBLE_FLOAT_PIXEL_DATA => pixels = Some(element),
                tags::SPECTROSCOPY_DATA | tags::DIRECTORY_RECORD_SEQUENCE => {
                    set.elements.clear();
                    break;
                }
                _ => parser.value(&element, encoding, 0, &mut set)?,
            }
        }
        if pixels.is_none() && set.word(tags::BITS_ALLOCATED).is_some() {
            return Err(Error::damaged("it describes an image, but is cut short before the pixels"));
        }
        Ok(Self { set, syntax, endian: encoding.endian, pixels, deflated_from })
    }
}

/// The bytes that a file's offsets count.
pub fn content(path: &Path, deflated_from: Option<u64>) -> Result<Arc<dyn Bytes>> {
    let input = Input::open(path)?;
    let Some(start) = deflated_from else { return input.bytes() };
    Ok(Arc::new(Decoded::new(input.bytes()?.length()?.saturating_mul(DEFLATE_RATIO), move || {
        let mut stream = input.binary_reader()?;
        skip(&mut stream, start)?;
        Ok(Box::new(flate2::bufread::DeflateDecoder::new(stream)))
    })))
}

/// The offset and length of each item of encapsulated pixel data. The first is the table of frame offsets.
pub fn fragments(bytes: &dyn Bytes, mut offset: u64) -> Result<Vec<(u64, usize)>> {
    let mut fragments = Vec::new();
    loop {
        let mut item = [0; 8];
        bytes.read_at(offset, &mut item)?;
        let [group, element, low, high] = [0, 2, 4, 6].map(|at| u16::from_le_bytes([item[at], item[at + 1]]));
        let length = usize::from(high) << 16 | usize::from(low);
        match Tag(group, element) {
            SEQUENCE_END => return Ok(fragments),
            ITEM => fragments.push((offset + 8, length)),
            tag => return Err(Error::damaged(format!("its compressed pixels hold {tag}, not an item"))),
        }
        offset += 8 + length as u64;
    }
}
