//! What stored values stand for: padding, the rescale, and the mapping to the real world.

use std::sync::Arc;

use dicom_core::Tag;
use dicom_dictionary_std::tags;

use super::dataset::DataSet;
use super::pixels::Pixels;

/// An attribute of 16 bits that has the sign of the pixels.
fn stored_value(set: &DataSet, tag: Tag, pixels: &Pixels) -> Option<f64> {
    let is_signed = pixels.format.dtype.is_signed_integer();
    set.word(tag).map(|word| if is_signed { f64::from(word as i16) } else { word.into() })
}

/// The stored values from `fill` to `limit` are padding, whichever is greater.
#[derive(Clone, Copy)]
pub struct Padding {
    pub fill: f64,
    limit: f64,
}

impl Padding {
    pub fn read(top: &DataSet, pixels: &Pixels) -> Option<Self> {
        let value = |whole, single, double| {
            let single = top.binary(single).map(|bytes| f32::from_ne_bytes(bytes).into());
            stored_value(top, whole, pixels).or(single).or(top.double(double))
        };
        let fill =
            value(tags::PIXEL_PADDING_VALUE, tags::FLOAT_PIXEL_PADDING_VALUE, tags::DOUBLE_FLOAT_PIXEL_PADDING_VALUE)?;
        let limit = value(
            tags::PIXEL_PADDING_RANGE_LIMIT,
            tags::FLOAT_PIXEL_PADDING_RANGE_LIMIT,
            tags::DOUBLE_FLOAT_PIXEL_PADDING_RANGE_LIMIT,
        );
        Some(Self { fill, limit: limit.unwrap_or(fill) })
    }

    pub fn is_range(self) -> bool {
        (self.fill - self.limit).abs() > 0.0
    }

    pub fn holds(self, stored: f64) -> bool {
        (self.fill.min(self.limit)..=self.fill.max(self.limit)).contains(&stored)
    }
}

#[derive(PartialEq)]
enum Rule {
    Line { slope: f64, intercept: f64 },
    Table(Vec<f64>),
}

/// One item of a Real World Value Mapping, for the stored values from `first` to `last`.
#[derive(PartialEq)]
struct Piece {
    first: f64,
    last: f64,
    rule: Rule,
}

/// A Real World Value Mapping. It starts from the stored values, so it takes the place of the rescale.
#[derive(PartialEq)]
pub struct Mapping {
    pieces: Vec<Piece>,
    pub unit: Option<String>,
    pub label: String,
    /// Whether the file also maps the same values to another quantity, or maps them in a way that cannot be read.
    pub has_others: bool,
    /// Whether every value that can be stored has a meaning.
    pub is_total: bool,
}

impl Piece {
    fn read(item: &DataSet, pixels: &Pixels) -> Option<Self> {
        let end = |whole, double| {
            item.double(double).or(stored_value(item, whole, pixels).filter(|_| !pixels.format.dtype.is_float()))
        };
        let first =
            end(tags::REAL_WORLD_VALUE_FIRST_VALUE_MAPPED, tags::DOUBLE_FLOAT_REAL_WORLD_VALUE_FIRST_VALUE_MAPPED);
        let last = end(tags::REAL_WORLD_VALUE_LAST_VALUE_MAPPED, tags::DOUBLE_FLOAT_REAL_WORLD_VALUE_LAST_VALUE_MAPPED);
        let table: Vec<f64> =
            item.binaries(tags::REAL_WORLD_VALUE_LUT_DATA).into_iter().map(f64::from_ne_bytes).collect();
        let rule = match item.double(tags::REAL_WORLD_VALUE_SLOPE).filter(|slope| slope.is_normal()) {
            Some(slope) => {
                let intercept = Some(item.double(tags::REAL_WORLD_VALUE_INTERCEPT).unwrap_or(0.0));
                Rule::Line { slope, intercept: intercept.filter(|intercept| intercept.is_finite())? }
            }
            None if table.len() as f64 == last? - first? + 1.0 => Rule::Table(table),
            None => return None,
        };
        let [least, greatest] = pixels.range();
        // Ends in the wrong order were written with the wrong sign, and say nothing.
        let (first, last) = first.zip(last).filter(|(first, last)| first <= last).unwrap_or((least, greatest));
        Some(Self { first, last, rule })
    }
}

impl Mapping {
    /// The first quantity that `set` maps to, with all its pieces.
    pub fn read(set: &DataSet, pixels: &Pixels) -> Option<Arc<Self>> {
        let items = set.items(tags::REAL_WORLD_VALUE_MAPPING_SEQUENCE);
        let unit = |item: &DataSet| {
            item.items(tags::MEASUREMENT_UNITS_CODE_SEQUENCE).first().map(|code| code.text(tags::CODE_VALUE))
        };
        let first = items.first()?;
        let mut pieces: Vec<Piece> = Vec::new();
        for piece in items.iter().filter(|item| unit(item) == unit(first)).filter_map(|item| Piece::read(item, pixels))
        {
            if pieces.iter().all(|other| other.last < piece.first || piece.last < other.first) {
                pieces.push(piece);
            }
        }
        let [least, greatest] = pixels.range();
        Some(Arc::new(Self {
            // 1 is the code for "no unit".
            unit: unit(first).filter(|unit| !["", "1"].contains(&unit.as_str())),
            label: first.text(tags::LUT_LABEL),
            has_others: pieces.len() < items.len(),
            is_total: pieces.iter().any(|piece| piece.first <= least && greatest <= piece.last),
            pieces,
        }))
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Its slope and intercept, if it is one straight line.
    pub fn line(&self) -> Option<(f64, f64)> {
        match self.pieces[..] {
            [Piece { rule: Rule::Line { slope, intercept }, .. }] => Some((slope, intercept)),
            _ => None,
        }
    }

    /// NaN for a value that it does not map.
    pub fn apply(&self, stored: f64) -> f64 {
        let piece = self.pieces.iter().find(|piece| (piece.first..=piece.last).contains(&stored));
        piece.map_or(f64::NAN, |piece| match &piece.rule {
            Rule::Line { slope, intercept } => stored * slope + intercept,
            Rule::Table(table) => table.get((stored - piece.first) as usize).copied().unwrap_or(f64::NAN),
        })
    }
}
