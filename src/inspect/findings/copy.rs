//! Findings about the copy from the host into the array.

use super::{Finding, Remedy, Severity};
use crate::texture::{CopyFault, CopyLayout, CopyOptions, HostOrder};
use crate::volume::{Axis, DataType, Header, Size};

/// A copy that cannot be made has one finding, which says why.
pub(crate) fn of_copy(copy: &CopyOptions, host: &Header) -> Vec<Finding> {
    let layout = copy.with_defaults(host);
    let plain = Remedy::copy("Copy the array as it is", CopyOptions { declared: copy.declared, ..Default::default() });
    if let Err(error) = copy.resolve(host) {
        let (id, remedy) = refusal(copy, &layout, host);
        return vec![Finding::of_error(id, error).with(remedy.unwrap_or(plain))];
    }
    if layout.is_empty {
        let message = "An extent of 0 copies nothing, and CUDA reports no error. The array is shown as zeros.";
        let remedy = Remedy::copy(format!("Copy {}", layout.size), CopyOptions { extent: Some(layout.size), ..*copy });
        return vec![Finding::mistake("copy-is-empty", message, "Give a 2D copy a depth of 1.").with(remedy)];
    }
    let overrun = layout.fault().map(|_| {
        let message = format!(
            "The copy reads {} bytes past the host array. They are shown as zeros, and could be anything.",
            layout.end() - layout.host_bytes()
        );
        Finding::mistake("copy-overruns-host", message, "Check the extent, the pitch and the slice height.").with(plain)
    });
    let placement = axis_order(copy, &layout, host).or_else(|| shear(copy, &layout, host));
    [texel_type(copy, &layout, host), placement, overrun].into_iter().flatten().collect()
}

fn refusal(copy: &CopyOptions, layout: &CopyLayout, host: &Header) -> (&'static str, Option<Remedy>) {
    let remedy = |label: String, mended: CopyOptions| Some(Remedy::copy(label, mended));
    match layout.fault() {
        Some(CopyFault::PitchBelowRow | CopyFault::Overrun) if layout.has_width_in_bytes() => {
            let extent = Size { x: layout.size.x / layout.texel_bytes(), ..layout.size };
            let mended = CopyOptions { extent: Some(extent), ..*copy };
            ("copy-width-in-bytes", remedy(format!("Use a width of {}", extent.x), mended))
        }
        Some(CopyFault::PitchBelowRow) => {
            let in_bytes = layout.pitch.saturating_mul(layout.texel_bytes());
            let pitch =
                if in_bytes == host.row_bytes() { in_bytes.max(layout.row_bytes()) } else { layout.row_bytes() };
            (
                "copy-pitch-too-small",
                remedy(format!("Use a pitch of {pitch}"), CopyOptions { pitch: Some(pitch), ..*copy }),
            )
        }
        Some(CopyFault::SliceBelowHeight) => {
            let mended = CopyOptions { slice_height: Some(layout.size.y), ..*copy };
            ("copy-slice-height-too-small", remedy(format!("Use a slice height of {}", layout.size.y), mended))
        }
        _ => ("copy-overruns-host", None),
    }
}

fn texel_type(copy: &CopyOptions, layout: &CopyLayout, host: &Header) -> Option<Finding> {
    let (held, taken) = (host.dtype, layout.dtype);
    let finding = if matches!(held, DataType::U32 | DataType::I32) && taken == DataType::F32 {
        let message = format!("The host's {held} bits are taken as f32, so small integers are tiny or NaN.");
        Finding::mistake("integer-bits-as-float", message, "Convert the values to float, or fetch them as integers.")
    } else if held != taken {
        let message = format!("The host holds {held}, and the array takes those bytes as {taken} without converting.");
        let finding =
            Finding::mistake("copy-changes-type", message, "Give the array the host's type, or convert first.");
        // Plain bytes are how any type is carried.
        let is_carrier = held == DataType::U8 && taken.bytes() > 1;
        Finding { severity: if is_carrier { Severity::Note } else { Severity::Mistake }, ..finding }
    } else if layout.channels != host.channels && host.channels > 1 && layout.row_bytes() != host.row_bytes() {
        let message =
            format!("The host has {} channels, and the array takes {} a texel.", host.channels, layout.channels);
        Finding::mistake("copy-changes-channels", message, "Give both the same count; pad three channels to four.")
    } else {
        return None;
    };
    let mended = CopyOptions { declared: copy.declared, ..Default::default() };
    let same_width = CopyOptions { reinterpret: None, ..*copy };
    let mended = if layout.texel_bytes() == host.texel_bytes() { same_width } else { mended };
    Some(finding.with(Remedy::copy("Use the host's type", mended)))
}

fn axis_order(copy: &CopyOptions, layout: &CopyLayout, host: &Header) -> Option<Finding> {
    let size_under = |order: HostOrder| Size::from_fn(|axis| host.size[order.permutation()[axis]]);
    let long_axes = |size: Size| size.to_array().into_iter().filter(|&length| length > 1);
    let is_reshaped = !long_axes(layout.size).eq(long_axes(host.size));
    let order = match copy.declared {
        HostOrder::Zyx if is_reshaped => {
            *HostOrder::ALL.iter().rev().find(|&&order| size_under(order) == layout.size)?
        }
        HostOrder::Zyx => return None,
        declared => declared,
    };
    let (declaration, permutation) = (order.declaration(), order.permutation());
    let fix = "Declare the array a[z][y][x], or transpose it before the copy.";
    let finding = if is_reshaped && size_under(order) == layout.size {
        let Size { x, y, z } = host.size;
        let message = format!(
            "The host array is a[{z}][{y}][{x}], or {declaration}, and the same bytes are read as {} with x fastest. \
             That scrambles them; it is not a transposition.",
            layout.size
        );
        Finding::mistake("copy-scrambles-axes", message, fix)
    } else {
        let arguments: Vec<String> = order.name().chars().rev().map(String::from).collect();
        let message = format!(
            "A texture's x is the last index in C, so {declaration} is read by tex3D(t, {}).",
            arguments.join(", ")
        );
        Finding::mistake("host-axis-order", message, fix)
    };
    let mended = CopyOptions { reinterpret: copy.reinterpret, ..Default::default() };
    let is_identity = permutation.to_array() == Axis::ALL;
    (!is_identity)
        .then(|| finding.with(Remedy { permute: Some(permutation), ..Remedy::copy("Transpose the array", mended) }))
}

fn shear(copy: &CopyOptions, layout: &CopyLayout, host: &Header) -> Option<Finding> {
    // A host with fewer dimensions than the array is a plain buffer, which says nothing about rows and slices.
    let dimensions = |size: Size| size.to_array().into_iter().filter(|&length| length > 1).count();
    let is_whole = layout.end() == layout.host_bytes() && layout.pitch == layout.row_bytes();
    let only_drops_units = is_whole && dimensions(layout.size) == dimensions(host.size) && dimensions(host.size) < 3;
    if dimensions(host.size) < dimensions(layout.size) || dimensions(layout.size) < 2 || only_drops_units {
        return None;
    }
    let (row, height) = (host.row_bytes(), host.size.y);
    let finding = if layout.pitch != row && layout.size.y > 1 {
        let message = format!(
            "The pitch is {} bytes, but the host's rows are {row} apart, so each row starts in the wrong place.",
            layout.pitch
        );
        Finding::mistake("copy-shears-rows", message, format!("Pass a pitch of {row}."))
    } else if layout.pitch == row && layout.slice_height != height && layout.size.z > 1 {
        let message = format!(
            "The slice height is {} rows, but the host's slices are {height} apart, so each starts in the wrong place.",
            layout.slice_height
        );
        Finding::mistake("copy-shears-slices", message, format!("Pass {height} as the pitched pointer's ysize."))
    } else {
        return None;
    };
    let mended = CopyOptions { pitch: Some(row), slice_height: Some(height), allow_overrun: false, ..*copy };
    let remedy = mended.resolve(host).map_or_else(
        |_| Remedy::copy("Copy the array as it is", CopyOptions::default()),
        |_| Remedy::copy("Use the host's pitch and height", mended),
    );
    Some(finding.with(remedy))
}
