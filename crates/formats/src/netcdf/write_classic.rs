//! Writes NetCDF 3. It puts its whole header first, so the values can stream after it.

use std::io::Write;

use super::classic::TYPES;
use crate::cf::{Collection, Feed, Member, SpareFill, Values};
use crate::error::Result;
use crate::volume::{Attribute, Attributes, DataType};
use crate::{Endian, Output};

fn type_code(dtype: DataType) -> u32 {
    TYPES.iter().find(|(known, ..)| *known == dtype).map_or(0, |&(.., code)| code)
}

/// The older formats have no unsigned or 64-bit integers.
fn needs_cdf5(dtype: DataType) -> bool {
    type_code(dtype) > type_code(DataType::F64)
}

/// A header being built. CDF-5 differs from the 64-bit offset format only in having 64-bit counts.
struct Encoder {
    bytes: Vec<u8>,
    is_cdf5: bool,
}

impl Encoder {
    const DIMENSIONS: u32 = 10;
    const VARIABLES: u32 = 11;
    const ATTRIBUTES: u32 = 12;
    const TEXT: u32 = 2;

    fn tag(&mut self, tag: u32) {
        self.bytes.extend(tag.to_be_bytes());
    }

    fn count(&mut self, count: u64) {
        self.bytes.extend(&count.to_be_bytes()[if self.is_cdf5 { 0 } else { 4 }..]);
    }

    fn list(&mut self, tag: u32, count: usize) {
        self.tag(if count == 0 { 0 } else { tag });
        self.count(count as u64);
    }

    fn padded(&mut self, count: usize, bytes: &[u8]) {
        self.count(count as u64);
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    fn text(&mut self, text: &str) {
        self.padded(text.len(), text.as_bytes());
    }

    fn attributes(&mut self, attributes: &Attributes) {
        self.list(Self::ATTRIBUTES, attributes.0.len());
        for (name, value) in &attributes.0 {
            self.text(name);
            let (dtype, mut bytes) = match value {
                Attribute::Numbers(dtype, bytes)
                    if *dtype != DataType::F16 && (self.is_cdf5 || !needs_cdf5(*dtype)) =>
                {
                    (*dtype, bytes.clone())
                }
                Attribute::Numbers(dtype, _) => {
                    let numbers = attributes.numbers(name);
                    let is_small = !dtype.is_float() && numbers.iter().all(|&own| DataType::I32.nearest(own) == own);
                    let dtype = if is_small { DataType::I32 } else { DataType::F64 };
                    let mut bytes = vec![0; numbers.len() * dtype.bytes()];
                    dtype.encode(&numbers, &mut bytes);
                    (dtype, bytes)
                }
                Attribute::Texts(_) | Attribute::Json(_) => {
                    self.tag(Self::TEXT);
                    self.text(&value.texts().join("\n"));
                    continue;
                }
            };
            Endian::Big.convert(&mut bytes, dtype.bytes());
            self.tag(type_code(dtype));
            self.padded(bytes.len() / dtype.bytes(), &bytes);
        }
    }
}

/// Where one variable's values go.
struct Slot {
    /// From the end of the header.
    start: u64,
    /// All of them, or one record's if it has records.
    bytes: u64,
    has_records: bool,
}

struct Plan<'a> {
    collection: &'a Collection,
    slots: Vec<Slot>,
    records: u64,
    record_bytes: u64,
    /// Of the values.
    length: u64,
}

impl<'a> Plan<'a> {
    fn new(collection: &'a Collection) -> Self {
        let slot = |member: &Member| {
            let has_records = member.extents.first().is_some_and(|&first| collection.extents[first].is_unlimited);
            let lengths = collection.shape(member).into_iter().skip(usize::from(has_records));
            Slot {
                start: 0,
                bytes: lengths.fold(member.dtype().bytes() as u64, |bytes, own| bytes * own as u64),
                has_records,
            }
        };
        let mut slots: Vec<Slot> = collection.members.iter().map(slot).collect();
        let mut ends = [0; 2];
        let is_lone = slots.iter().filter(|slot| slot.has_records).count() == 1;
        for has_records in [false, true] {
            ends[1] = ends[0];
            for slot in slots.iter_mut().filter(|slot| slot.has_records == has_records) {
                slot.start = ends[0];
                // The records of a lone variable are not padded.
                ends[0] += if has_records && is_lone { slot.bytes } else { slot.bytes.next_multiple_of(4) };
            }
        }
        let records =
            collection.extents.iter().find(|extent| extent.is_unlimited).map_or(0, |extent| extent.length as u64);
        let record_bytes = ends[0] - ends[1];
        Self { collection, slots, records, record_bytes, length: ends[1] + records * record_bytes }
    }

    fn header(&self, attributes: &[Attributes], values_start: u64) -> Vec<u8> {
        let Collection { groups, extents, members, .. } = self.collection;
        // More programs read the older format, so CDF-5 is only for what that cannot hold.
        let is_cdf5 = self.slots.iter().any(|slot| slot.bytes > u64::from(u32::MAX) - 3)
            || extents.iter().any(|extent| extent.length >= 1 << 29)
            || members.iter().any(|member| !matches!(member.values, Values::Letters(_)) && needs_cdf5(member.dtype()));
        let mut out = Encoder { bytes: vec![b'C', b'D', b'F', if is_cdf5 { 5 } else { 2 }], is_cdf5 };
        out.count(self.records);
        out.list(Encoder::DIMENSIONS, extents.len());
        for extent in extents {
            out.text(&extent.path);
            out.count(if extent.is_unlimited { 0 } else { extent.length as u64 });
        }
        out.attributes(&groups[0].1);
        out.list(Encoder::VARIABLES, members.len());
        for ((member, slot), attributes) in members.iter().zip(&self.slots).zip(attributes) {
            out.text(&member.path);
            out.count(member.extents.len() as u64);
            member.extents.iter().for_each(|&id| out.count(id as u64));
            out.attributes(attributes);
            out.tag(if matches!(member.values, Values::Letters(_)) {
                Encoder::TEXT
            } else {
                type_code(member.dtype())
            });
            out.count(slot.bytes.next_multiple_of(4));
            out.bytes.extend((values_start + slot.start).to_be_bytes());
        }
        out.bytes
    }
}

/// The collection has one group, no texts, and at most one unlimited dimension, which comes first wherever it is.
pub(super) fn write(collection: &Collection, feed: &mut Feed, output: &Output) -> Result<()> {
    let plan = Plan::new(collection);
    let mut attributes: Vec<Attributes> = collection.members.iter().map(Member::netcdf_attributes).collect();
    let spare_room = collection.members.iter().filter_map(Member::spare_fill).count() * SpareFill::BYTES;
    let values_start = (plan.header(&attributes, 0).len() + spare_room) as u64;
    let mut sink = output.create()?;
    sink.write_all(&plan.header(&attributes, values_start))?;
    let _reservation = sink.reserve(plan.length)?;
    let mut notes = Vec::new();
    for (index, (member, slot)) in collection.members.iter().zip(&plan.slots).enumerate() {
        let (mut spare, mut done) = (member.spare_fill(), 0);
        let is_in_one_piece = !slot.has_records || slot.bytes == plan.record_bytes;
        sink.seek(values_start + slot.start)?;
        collection.pour(index, feed, &mut |values| {
            spare.iter_mut().for_each(|spare| spare.observe(values));
            Endian::Big.convert(values, member.dtype().bytes());
            let mut rest = &*values;
            while !is_in_one_piece && !rest.is_empty() {
                let part;
                (part, rest) = rest.split_at(rest.len().min((slot.bytes - done % slot.bytes) as usize));
                sink.seek(values_start + slot.start + done / slot.bytes * plan.record_bytes + done % slot.bytes)?;
                sink.write_all(part)?;
                done += part.len() as u64;
            }
            Ok(sink.write_all(rest)?)
        })?;
        attributes[index].0.extend(spare.into_iter().flat_map(|spare| spare.conclude(&member.path, &mut notes).0));
    }
    output.note(notes);
    // The values may have called for more attributes.
    sink.seek(0)?;
    sink.write_all(&plan.header(&attributes, values_start))?;
    sink.set_length(values_start + plan.length)?;
    sink.finish()
}
