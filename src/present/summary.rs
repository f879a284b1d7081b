//! A header in words.

use super::numbers::{byte_size, computed, list, rounded};
use super::text::{one_line, table};
use crate::inspect::{Readback, Totals};
use crate::resample::{Export, Method};
use crate::volume::{Axis, AxisInfo, Geometry, Header, PerAxis};

/// Such as "5 x 4 x 2, 3 channels of f32".
pub(crate) fn shape(header: &Header) -> String {
    let channels = if header.channels > 1 { format!("{} channels of ", header.channels) } else { String::new() };
    let frames = if header.frames > 1 { format!(", {} frames", header.frames) } else { String::new() };
    format!("{}, {channels}{}{frames}", header.size, header.dtype)
}

/// Such as "8 x 8 x 4, f32 (1 KiB), by the linear method", after the count of variables if there are several.
pub(crate) fn export(export: &Export, method: Method) -> String {
    let how = match export.bricks() {
        0 => "converted".to_owned(),
        1 => format!("by the {method} method"),
        bricks => format!("by the {method} method in {bricks} bricks"),
    };
    format!("{} ({}), {how}", contents(export), byte_size(export.bytes()))
}

pub(crate) fn contents(export: &Export) -> String {
    match export.variables().map(<[String]>::len).iter().sum::<usize>() {
        0 | 1 => shape(export.header()),
        count => format!("{count} variables, the fullest {}", shape(export.header())),
    }
}

pub(crate) fn with_unit(text: String, unit: &Option<String>) -> String {
    unit.iter().fold(text, |text, unit| format!("{text} {}", one_line(unit)))
}

/// An axis's name, extent and spacing, as far as they are known.
pub(crate) fn axis(info: &AxisInfo) -> Option<String> {
    let ends = info.coordinates.as_deref().and_then(|all| all.first().zip(all.last()));
    let parts = [
        info.name.as_deref().map(one_line),
        ends.map(|(&first, &last)| format!("{} to {}", rounded(first, 10), rounded(last, 10))),
        info.spacing
            .map(|spacing| format!("step {}", rounded(spacing, 7)))
            .or(info.is_uneven().then(|| "uneven".into())),
    ];
    let parts: Vec<String> = parts.into_iter().flatten().collect();
    (!parts.is_empty()).then(|| with_unit(parts.join(", "), &info.unit))
}

/// How stored values become physical ones, if they differ.
pub(crate) fn scaling(header: &Header) -> Option<String> {
    let scale =
        header.is_scaled().then(|| format!("stored x {} + {}", computed(header.scale), computed(header.offset)));
    let parts: Vec<String> =
        scale.into_iter().chain(header.fill.map(|fill| format!("fill {}", computed(fill)))).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// A length on each axis. Their unit is written once if they share it.
pub(crate) fn lengths(geometry: &Geometry, values: PerAxis<f64>, digits: usize) -> String {
    let axes = &geometry.axes;
    if Axis::ALL.iter().all(|&axis| axes[axis].unit == axes.x.unit) {
        with_unit(list(&values.to_array(), |value| rounded(value, digits)), &axes.x.unit)
    } else {
        list(&Axis::ALL, |axis| with_unit(rounded(values[axis], digits), &axes[axis].unit))
    }
}

/// The world position of a texel coordinate, with its units and space, if the file has geometry.
pub(crate) fn world_position(header: &Header, texels: PerAxis<f64>) -> Option<String> {
    let geometry = &header.geometry;
    let world = geometry.world_at(PerAxis::from_fn(|axis| texels[axis] - 0.5));
    let position = lengths(geometry, world.to_array().into(), 6);
    geometry.is_known().then(|| with_unit(position, &geometry.space.map(|space| space.to_string())))
}

/// The host's totals beside the array's, as a table.
pub(crate) fn readback(readback: &Readback) -> String {
    let row = |name: &str, cell: fn(Totals) -> String| [name.to_owned(), cell(readback.host), cell(readback.device)];
    let rows = [
        ["", "host", if readback.is_from_gpu { "device" } else { "array (on the CPU)" }].map(str::to_owned),
        row("count", |totals| totals.count.to_string()),
        row("not finite", |totals| totals.not_finite.to_string()),
        row("sum", |totals| computed(totals.sum)),
        row("least", |totals| totals.range.map_or("none".into(), |[least, _]| computed(least))),
        row("greatest", |totals| totals.range.map_or("none".into(), |[_, greatest]| computed(greatest))),
    ];
    table(&rows).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_length_keeps_its_own_unit() {
        let (mut geometry, values) = (Geometry::default(), PerAxis::new(1.0, 2.0, 3.0));
        geometry.set_unit("mm");
        assert_eq!(lengths(&geometry, values, 4), "1, 2, 3 mm");
        geometry.axes.y.unit = Some("s".into());
        assert_eq!(lengths(&geometry, values, 4), "1 mm, 2 s, 3 mm");
    }
}
