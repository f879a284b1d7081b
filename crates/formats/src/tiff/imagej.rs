//! The `key=value` lines with which ImageJ describes a hyperstack.

use std::collections::HashMap;
use std::fmt::Write;

use super::directory::{Directory, tag};
use crate::array::{Layout, Role};
use crate::error::Result;
use crate::setting::DTYPE;
use crate::volume::{Axis, DataType, Header, World};

const UNIT_KEYS: [&str; 3] = ["unit", "yunit", "zunit"];

pub struct Description(HashMap<String, String>);

impl Description {
    pub fn parse(text: &str) -> Option<Self> {
        let pairs = text.lines().filter_map(|line| line.split_once('='));
        let pairs = pairs.map(|(key, value)| (key.trim().to_lowercase(), unescape(value.trim())));
        (text.starts_with("ImageJ=") || text.starts_with("SCIFIO=")).then(|| Self(pairs.collect()))
    }

    fn number(&self, key: &str) -> Option<f64> {
        self.0.get(key)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    fn unit(&self, key: &str) -> Option<String> {
        match self.0.get(key)?.as_str() {
            "" | "pixel" | "pixels" | "Gray Value" => None,
            "micron" | "microns" | "\u{b5}m" | "\u{3bc}m" => Some("um".into()),
            "sec" => Some("s".into()),
            unit => Some(unit.into()),
        }
    }

    pub fn layout(&self) -> Layout {
        let count = |key: &str| self.number(key).map_or(1, |count| (count as usize).max(1));
        let order = self.0.get("order").map(|order| order.to_lowercase().replace("xy", ""));
        let order = order.filter(|order| order.len() == 3 && "czt".chars().all(|letter| order.contains(letter)));
        let dimension = |letter| match letter {
            'c' => (Role::Channel, count("channels")),
            'z' => (Role::Z, count("slices")),
            _ => (Role::Frame, count("frames")),
        };
        let layout = Layout(order.as_deref().unwrap_or("czt").chars().rev().map(dimension).collect());
        let planes = layout.shape().into_iter().fold(1, usize::saturating_mul);
        // Where the two disagree, ImageJ believes `images`.
        if count("images") > planes { Layout(vec![(Role::Z, count("images"))]) } else { layout }
    }

    pub fn calibrate(&self, directory: Directory, header: &mut Header) -> Result<()> {
        let geometry = &mut header.geometry;
        let unit = self.unit("unit");
        let z = self.number("spacing").map(f64::abs).filter(|&spacing| spacing > 0.0);
        let sizes = [directory.pixel_size(tag::X_RESOLUTION)?, directory.pixel_size(tag::Y_RESOLUTION)?, z];
        // Without a unit here, the resolution fields have already been read in their own.
        for axis in Axis::ALL {
            let info = &mut geometry.axes[axis];
            if unit.is_some() || (info.spacing.is_none() && z.is_some()) {
                // ImageJ leaves out a spacing of 1.
                info.spacing = sizes[axis as usize].or(Some(1.0));
            }
            let key = Some(UNIT_KEYS[axis as usize]).filter(|&key| self.0.contains_key(key)).unwrap_or("unit");
            info.unit = self.unit(key).or(info.unit.take());
        }
        let zero_at = Axis::ALL.map(|axis| self.number(&format!("{axis}origin")));
        if zero_at.iter().any(Option::is_some) {
            let first = |axis: Axis| 0.0 - zero_at[axis as usize].unwrap_or(0.0) * geometry.axes[axis].mean_spacing();
            geometry.origin = Some(World::from_fn(first));
        }
        header.time.spacing = self.number("finterval").filter(|&interval| interval > 0.0);
        header.time.unit = self.unit("tunit").or(header.time.spacing.map(|_| "s".into()));
        // Calibration function 0 is the straight line, which is also how ImageJ stores signed 16-bit values.
        if let (Some(0.0), Some(offset), Some(scale)) = (self.number("cf"), self.number("c0"), self.number("c1")) {
            (header.scale, header.offset, header.value_unit) = (scale, offset, self.unit("vunit"));
        }
        Ok(())
    }
}

/// ImageJ's own types are u8, u16 and f32. It reads i16 rightly through a calibration.
pub fn lost_type(dtype: DataType) -> Option<String> {
    let fate = match dtype {
        DataType::U8 | DataType::U16 | DataType::I16 | DataType::F32 => return None,
        DataType::I8 => format!("shows as unsigned; {DTYPE} = i16 suits it"),
        DataType::U32 | DataType::I32 => "turns into f32, rounding any above 16777216".into(),
        _ => format!("does not open; {DTYPE} = f32 suits it"),
    };
    Some(format!("{dtype} values for ImageJ: they are written as they are, which it {fate}"))
}

/// `channels` counts pages, so it is 1 for RGB.
pub fn describe(header: &Header, channels: usize, origin: Option<World>) -> String {
    let mut text = String::from("ImageJ=1.11a\n");
    let mut line = |key: &str, value: &dyn std::fmt::Display| writeln!(text, "{key}={value}").unwrap_or_default();
    line("images", &(channels * header.size.z * header.frames));
    for (key, count) in [("channels", channels), ("slices", header.size.z), ("frames", header.frames)] {
        if count > 1 {
            line(key, &count);
        }
    }
    if channels > 1 || header.frames > 1 {
        line("hyperstack", &true);
    }
    if channels > 1 {
        line("mode", &if channels <= 7 { "composite" } else { "grayscale" });
    }
    let axes = &header.geometry.axes;
    for axis in Axis::ALL {
        match axes[axis].unit.as_deref() {
            _ if axis != Axis::X && axes[axis].unit == axes.x.unit => {}
            Some("um") => line(UNIT_KEYS[axis as usize], &"micron"),
            Some(unit) => line(UNIT_KEYS[axis as usize], &escape(unit)),
            None if axis == Axis::X => {}
            None => line(UNIT_KEYS[axis as usize], &"pixel"),
        }
        if let Some(origin) = origin {
            line(&format!("{axis}origin"), &(0.0 - origin[axis] / axes[axis].mean_spacing()));
        }
    }
    if axes.z.spacing.is_some() || axes.z.is_uneven() {
        line("spacing", &axes.z.mean_spacing());
    }
    if header.time.spacing.is_some() || header.time.is_uneven() {
        line("finterval", &header.time.mean_spacing());
        if let Some(unit) = &header.time.unit {
            line("tunit", &escape(unit));
        }
    }
    text
}

/// The text is a Java properties file, in which `\uXXXX` can stand for any character.
fn escape(text: &str) -> String {
    let unit = |code: u16| match u8::try_from(code) {
        Ok(plain @ b' '..=b'~') if !b"\\=".contains(&plain) => char::from(plain).to_string(),
        _ => format!("\\u{code:04X}"),
    };
    text.encode_utf16().map(unit).collect()
}

fn unescape(text: &str) -> String {
    let mut parts = text.split("\\u");
    let mut codes: Vec<u16> = parts.next().unwrap_or_default().encode_utf16().collect();
    for part in parts {
        match part.get(..4).and_then(|digits| u16::from_str_radix(digits, 16).ok()) {
            Some(code) => codes.extend([code].into_iter().chain(part[4..].encode_utf16())),
            None => codes.extend("\\u".encode_utf16().chain(part.encode_utf16())),
        }
    }
    String::from_utf16_lossy(&codes)
}
