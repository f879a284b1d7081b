//! The binary records in which ImageJ keeps a label for each page and a colour table for each channel.
//!
//! One field holds the records end to end, and another their lengths. The first record counts those of each type.

use super::directory::{Directory, Field, tag};
use super::stack::plane_index;
use crate::Endian;
use crate::array::Layout;
use crate::volume::{Channel, DataType, Header, Metadata};

const MAGIC: u32 = u32::from_be_bytes(*b"IJIJ");
const LABELS: u32 = u32::from_be_bytes(*b"labl");
const TABLES: u32 = u32::from_be_bytes(*b"luts");
const INFO: u32 = u32::from_be_bytes(*b"info");
const OVERLAY: u32 = u32::from_be_bytes(*b"over");
const REGION: u32 = u32::from_be_bytes(*b"roi ");

/// Each record with its type. They change no value or position, so damaged ones are no reason to refuse the file.
fn records(directory: Directory) -> Option<Vec<(u32, Vec<u8>)>> {
    let (bytes, lengths) = (directory.bytes(tag::IMAGEJ_RECORDS).ok()?, directory.integers(tag::IMAGEJ_LENGTHS).ok()?);
    let mut rest = bytes.as_slice();
    let mut records = lengths.iter().map(|&length| rest.split_off(..length as usize).map(<[u8]>::to_vec));
    let mut counts = records.next()??;
    directory.file.flavour.endian.convert(&mut counts, 4);
    let counts: Vec<u32> = counts.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect();
    let types = counts.strip_prefix(&[MAGIC])?.as_chunks().0.iter();
    let types = types.flat_map(|&[kind, count]| std::iter::repeat_n(kind, count as usize));
    types.zip(records).map(|(kind, record)| Some((kind, record?))).collect()
}

fn label(bytes: Vec<u8>, endian: Endian) -> Option<String> {
    let encoding = if endian == Endian::Big { encoding_rs::UTF_16BE } else { encoding_rs::UTF_16LE };
    Some(encoding.decode(&bytes).0.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The reds, greens and blues of a ramp from black.
fn table(colour: [u8; 3]) -> Vec<u8> {
    colour.iter().flat_map(|&top| (0..=255).map(move |step| (u32::from(top) * step / 255) as u8)).collect()
}

/// `None` for a table that is not such a ramp.
fn colour(stored: &[u8]) -> Option<[u8; 3]> {
    let colour = [*stored.get(255)?, *stored.get(511)?, *stored.get(767)?];
    table(colour).iter().zip(stored).all(|(a, b)| a.abs_diff(*b) <= 1).then_some(colour)
}

/// A label names a channel if all the channel's pages that have one agree.
pub fn read(directory: Directory, layout: &Layout, metadata: &mut Metadata) {
    let records = records(directory).unwrap_or_default();
    let of = |wanted| records.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, bytes)| bytes);
    let labels: Vec<_> = of(LABELS).map(|bytes| label(bytes.clone(), directory.file.flavour.endian)).collect();
    let colours: Vec<_> = of(TABLES).map(|bytes| colour(bytes)).collect();
    let Header { size, channels, frames, .. } = layout.header(DataType::U8);
    let is_rgb = directory.integer(tag::SAMPLES).is_ok_and(|samples| samples > Some(1));
    let name = |channel| {
        let pages = (0..frames).flat_map(|frame| (0..size.z).map(move |z| plane_index(layout, frame, z, channel)));
        let mut own = pages.map(|page| labels.get(page).and_then(Option::as_ref));
        let first = own.next()??;
        own.all(|other| other.map_or(channels > 1, |other| other == first)).then(|| first.clone())
    };
    let names: Vec<_> = (0..channels).map(|channel| name(channel).filter(|_| !is_rgb)).collect();
    let lost = [
        (labels.iter().any(|label| label.is_some() && !names.contains(label)), "slice labels"),
        (colours.contains(&None), "colour tables"),
        (of(INFO).next().is_some(), "info text"),
        (of(OVERLAY).chain(of(REGION)).next().is_some(), "overlays"),
    ];
    let lost: Vec<&str> = lost.into_iter().filter_map(|(is_lost, part)| is_lost.then_some(part)).collect();
    metadata.dropped.extend((!lost.is_empty()).then(|| format!("ImageJ records ({})", lost.join(", "))));
    let colour = |channel: usize| colours.get(channel).copied().flatten().filter(|_| !is_rgb);
    let channel = |(index, name)| Channel { name, colour: colour(index), window: None };
    metadata.set_channels(names.into_iter().enumerate().map(channel).collect());
}

/// For pages in the order channel, slice, frame.
pub fn fields(header: &Header) -> Vec<Field> {
    let (channels, mut counts, mut records) = (&header.metadata.channels, vec![MAGIC], Vec::new());
    if channels.iter().any(|channel| channel.name.is_some()) {
        let label = |channel: &Channel| -> Vec<u8> {
            channel.name.as_deref().unwrap_or_default().encode_utf16().flat_map(u16::to_le_bytes).collect()
        };
        let pages = channels.len() * header.size.z * header.frames;
        counts.extend([LABELS, pages as u32]);
        records.extend(channels.iter().map(label).cycle().take(pages));
    }
    if channels.iter().any(|channel| channel.colour.is_some()) {
        counts.extend([TABLES, channels.len() as u32]);
        records.extend(channels.iter().map(|channel| table(channel.colour.unwrap_or([255; 3]))));
    }
    if records.is_empty() {
        return Vec::new();
    }
    records.insert(0, counts.into_iter().flat_map(u32::to_le_bytes).collect());
    let lengths: Vec<u32> = records.iter().map(|record| record.len() as u32).collect();
    vec![Field::longs(tag::IMAGEJ_LENGTHS, &lengths), Field::bytes(tag::IMAGEJ_RECORDS, records.concat())]
}
