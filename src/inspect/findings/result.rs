//! Notes on a fetch's result: its scale, its type and its precision.

use super::{EIGHT_BIT_WEIGHTS, Finding, Remedy, options_of};
use crate::inspect::Probe;
use crate::texture::{Filter, Lookup, ReadMode, TextureKind, TextureOptions};
use crate::volume::DataType;

type Check = fn(&Probe) -> Option<Finding>;

pub(super) fn findings(probe: &Probe) -> Vec<Finding> {
    let (descriptor, is_blend) =
        (&probe.descriptor, !matches!(probe.request.lookup, Lookup::Gather(_) | Lookup::Index(_)));
    let (is_srgb, is_packed) = (descriptor.srgb_channels() > 0, descriptor.packing.is_some());
    let checks: [(bool, Check); 5] = [
        (!is_srgb && !is_packed, scale),
        (true, result_type),
        (is_blend && !is_srgb, precision),
        (is_blend && !is_packed, sixteen_bits),
        (is_srgb, srgb_table),
    ];
    checks.into_iter().filter(|(applies, _)| *applies).filter_map(|(_, check)| check(probe)).collect()
}

fn srgb_table(probe: &Probe) -> Option<Finding> {
    let gaps = probe.physical.iter().zip(&probe.ideal).map(|(got, ideal)| (got - ideal).abs() / 255.0);
    let gap = gaps.filter(|gap| *gap > 1e-6).max_by(f64::total_cmp)?;
    let message = format!(
        "The result is {gap:.2e} from the ideal. sRGB is decoded before filtering, by a table that is up to 0.54% \
         off the formula."
    );
    Some(Finding::note("srgb-table", message, "For more precision, decode on the host and upload floats."))
}

fn as_floats(probe: &Probe) -> Remedy {
    let options = TextureOptions { format: Some(DataType::F32), read: None, ..options_of(&probe.setup) };
    Remedy::texture("Upload as f32", options)
}

fn scale(probe: &Probe) -> Option<Finding> {
    let setup = &probe.setup;
    if setup.sampler.read != ReadMode::NormalizedFloat {
        return None;
    }
    let (full, format) = (setup.full_scale(), setup.format);
    let message = format!("A normalized-float read returns {format} texels divided by {full}, as floats.");
    let fix = format!(
        "Multiply by {full} for the stored scale. For integers, use the point filter and read the element type \
         (CU_TRSF_READ_AS_INTEGER in the driver API)."
    );
    let integers = TextureOptions { read: Some(ReadMode::Element), ..options_of(setup) };
    let remedy = match setup.sampler.filter {
        Filter::Point => Remedy::texture("Read as integers", integers),
        Filter::Linear => as_floats(probe),
    };
    Some(Finding::note("normalized-float-read", message, fix).with(remedy))
}

fn result_type(probe: &Probe) -> Option<Finding> {
    let (format, bits) = (probe.setup.format, probe.bits[0]);
    if matches!(format, DataType::U32 | DataType::I32) {
        let message = format!(
            "The result is the {format} {}. Fetched as float, the same bits would read as {:e}.",
            probe.value[0],
            f32::from_bits(bits)
        );
        let fix =
            format!("Fetch it with {}<{}>.", probe.call(), if format == DataType::U32 { "unsigned" } else { "int" });
        return Some(Finding::note("integer-result", message, fix).with(as_floats(probe)));
    }
    let mut values = probe.taps.iter().filter(|tap| tap.is_live).flat_map(|tap| &tap.values).map(|&value| value as f32);
    let tiny = values.find(|value| format == DataType::F32 && value.is_subnormal())?;
    let message = format!(
        "A texel is the subnormal {tiny:e}, which has the bits of the integer {}. The linear filter takes it as 0.",
        tiny.to_bits()
    );
    Some(Finding::note("subnormal-texel", message, "If the data are integers, convert them: a copy keeps the bits."))
}

fn precision(probe: &Probe) -> Option<Finding> {
    if probe.setup.sampler.filter == Filter::Point {
        return None;
    }
    if let Some(tap) = probe.taps.iter().find(|tap| tap.is_live && tap.values.iter().any(|value| value.is_nan())) {
        let message =
            format!("A tap with weight {}/256 is NaN. Any live tap that is NaN makes the result NaN.", tap.weight);
        let fix = "Fill missing values before uploading, or use the point filter.";
        let options = TextureOptions { filter: Filter::Point, ..options_of(&probe.setup) };
        return Some(Finding::note("nan-spreads", message, fix).with(Remedy::texture("Use the point filter", options)));
    }
    let gaps = probe.physical.iter().zip(&probe.ideal).map(|(got, ideal)| ((got - ideal).abs(), ideal.abs()));
    let (gap, _) = gaps.filter(|(gap, ideal)| *gap > ideal * 1e-6).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let message = format!("The result is {gap:.2e} from the ideal: weights have 8 bits, and the sum is rounded.");
    let count = if probe.descriptor.kind == TextureKind::ThreeD { "eight " } else { "" };
    let fix = format!("For more precision, blend {count}point fetches yourself.");
    Some(Finding::note(EIGHT_BIT_WEIGHTS, message, fix))
}

fn sixteen_bits(probe: &Probe) -> Option<Finding> {
    let setup = &probe.setup;
    if setup.format.bytes() != 2 || setup.sampler.filter == Filter::Point {
        return None;
    }
    let sum = |channel: usize| -> f64 {
        probe.taps.iter().filter(|tap| tap.is_live).map(|tap| tap.values[channel] * f64::from(tap.weight) / 256.0).sum()
    };
    let mut pairs = (0..setup.channels).map(|channel| (sum(channel), setup.in_texel_units(probe.bits[channel])));
    let (sum, kept) = pairs.find(|(sum, kept)| sum.is_finite() && sum != kept)?;
    let message =
        format!("The filter keeps 16 bits, so the blend {sum} is rounded to the {} value {kept}.", setup.format);
    Some(Finding::note("sixteen-bit-steps", message, "Upload as f32 for values in between.").with(as_floats(probe)))
}
