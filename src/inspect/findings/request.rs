//! Findings about a fetch's layer, level, face, index or component.

use super::{Finding, Remedy};
use crate::cpu::Steps;
use crate::texture::{
    AddressMode, Descriptor, DescriptorOptions, Filter, Lookup, ReadMode, Request, TextureKind, TextureStorage,
};
use crate::volume::{Axis, Coordinate, DataType};

/// One fetch that the model has made.
pub(crate) struct Fetch<'a> {
    pub descriptor: &'a Descriptor,
    /// What the descriptor was resolved from.
    pub options: &'a DescriptorOptions,
    pub request: &'a Request,
    pub steps: &'a Steps,
}

fn in_levels(in_256ths: i32) -> f64 {
    f64::from(in_256ths) / 256.0
}

impl Fetch<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        let checks = [
            Self::layer,
            Self::index,
            Self::gather,
            Self::level,
            Self::gradients,
            Self::direction,
            Self::cube_edge,
            Self::lone_texel,
            Self::srgb_border,
        ];
        checks.into_iter().filter_map(|check| check(self)).collect()
    }

    fn layer(&self) -> Option<Finding> {
        let last = self.descriptor.layers() - 1;
        let layer = self.request.layer.filter(|&layer| !usize::try_from(layer).is_ok_and(|layer| layer <= last))?;
        let fix = format!("Keep the layer within 0..{last} yourself: no address mode applies to it.");
        if layer >= 0 {
            let message = format!("Layer {layer} does not exist, so the last, {last}, is read.");
            return Some(Finding::note("layer-out-of-range", message, fix));
        }
        let message = format!("Layer {layer} is taken as unsigned, so it reads the last layer, {last}, not the first.");
        let remedy = Remedy { label: "Use layer 0".into(), request: Some(self.request.layer(0)), ..Remedy::default() };
        Some(Finding::mistake("negative-layer", message, fix).with(remedy))
    }

    fn index(&self) -> Option<Finding> {
        let (Lookup::Index(index), length) = (self.request.lookup, self.descriptor.size.x) else { return None };
        (!usize::try_from(index).is_ok_and(|index| index < length)).then(|| {
            let message = format!("Index {index} is outside the {length} texels, so every channel is 0.");
            let fix = "Clamp the index yourself, and give sizeInBytes in bytes: no address mode applies.";
            Finding::note("index-out-of-range", message, fix)
        })
    }

    fn gather(&self) -> Option<Finding> {
        let (Lookup::Gather(component), channels) = (self.request.lookup, self.descriptor.setup.channels) else {
            return None;
        };
        if component >= channels && !(component == 3 && self.descriptor.packing.is_some()) {
            let message = format!("Component {component} is gathered, and the texels end at {}.", channels - 1);
            return Some(Finding::mistake("gather-missing-component", message, "Count components from 0."));
        }
        let [x, y] = [Axis::X, Axis::Y].map(|axis| {
            self.steps.finer.landings[axis].indices.map(|index| index.map_or("border".into(), |it| it.to_string()))
        });
        let texels = [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(i, j)| format!("({}, {})", x[i], y[j])).join(", ");
        let level = if self.descriptor.levels > 1 { " They are from level 0, whatever the clamps." } else { "" };
        let message = format!("A gather returns the texels {texels}, in that order, under either filter.{level}");
        Some(Finding::note("gather-order", message, "Take w, z, x, y for the order in memory."))
    }

    fn level(&self) -> Option<Finding> {
        let (descriptor, choice) = (self.descriptor, self.steps.choice);
        match self.request.lookup {
            Lookup::Plain if descriptor.levels > 1 => {
                let bias = if descriptor.lod_bias == 0.0 { "" } else { " The bias does nothing." };
                let message = format!(
                    "{} works out no LOD, so it reads at the least clamp, level {}.{bias}",
                    descriptor.call(Lookup::Plain),
                    in_levels(choice.position)
                );
                let fix = format!("Call {} to choose a level.", descriptor.call(Lookup::Lod(0.0)));
                Some(Finding::note("call-has-no-lod", message, fix))
            }
            Lookup::Lod(_) | Lookup::Grad(..) if choice.existing != choice.biased.max(0) => {
                let limit = match descriptor.levels {
                    1 => "the texture has one level".into(),
                    levels if choice.existing != choice.clamped => format!("the last level is {}", levels - 1),
                    _ => format!("the clamps are {} and {}", descriptor.lod_range[0], descriptor.lod_range[1]),
                };
                let [asked, used] = [choice.biased, choice.existing].map(in_levels);
                let message = format!("The LOD {asked} becomes {used}, since {limit}.");
                Some(Finding::note("lod-clamped", message, "If that is not meant, check the levels and both clamps."))
            }
            _ => None,
        }
    }

    fn gradients(&self) -> Option<Finding> {
        let (Lookup::Grad(dx, dy), descriptor) = (self.request.lookup, self.descriptor) else { return None };
        let axes = &Axis::ALL[..descriptor.kind.coordinates()];
        let length = |gradient: Coordinate| {
            axes.iter().map(|&axis| f64::from(gradient[axis]) * descriptor.size[axis] as f64).fold(0.0, f64::hypot)
        };
        let (usual, asked) = (length(dx).max(length(dy)).log2(), in_levels(self.steps.choice.asked));
        if descriptor.levels == 1 || !usual.is_finite() || usual.max(asked) <= 0.0 || (asked - usual).abs() < 0.02 {
            return None;
        }
        let message =
            format!("The gradients give the LOD {asked:.3}, and the logarithm of the longer one is {usual:.3}.");
        // The estimate alone is never more than 0.12 below.
        Some(if descriptor.kind == TextureKind::ThreeD && asked < usual - 0.25 {
            let message = format!("{message} tex3DGrad sees (x + d) - x, which loses d this far from the origin.");
            Finding::note("gradient-vanishes", message, "Wrap the coordinate into 0..1 first.")
        } else {
            let message = format!("{message} The hardware estimates lengths, and measures their diagonals too.");
            Finding::note("gradient-lod", message, "For an exact level, work it out and pass it as a LOD.")
        })
    }

    fn direction(&self) -> Option<Finding> {
        let (face, parts) = (self.steps.face?.face_name(), self.request.at.to_array().map(f32::abs));
        let largest = parts.into_iter().fold(0.0, f32::max);
        if !largest.is_normal() || parts.iter().any(|part| part.is_nan()) {
            let message = format!("The direction is zero or not finite, and lands on the face {face}.");
            return Some(Finding::note("cube-direction-undefined", message, "Look for a normalized zero vector."));
        }
        (parts.iter().filter(|&&part| part == largest).count() > 1).then(|| {
            let message = format!("The direction lies between faces. Ties go to z and then y, so {face} is read.");
            Finding::note("cube-face-tie", message, "Break ties the same way in any code that you compare with.")
        })
    }

    fn cube_edge(&self) -> Option<Finding> {
        let face = self.steps.face?.face_name();
        let mut off = [false; 2];
        let modes = self.steps.levels().flat_map(|level| [Axis::X, Axis::Y].map(|axis| (level, axis)));
        let modes: Vec<AddressMode> = modes
            .filter_map(|(level, axis)| {
                let (addressing, position) = (level.addressing[axis], level.landings[axis].unclamped);
                let is_off = !(0..=(addressing.length as i64 - 1) << 8).contains(&position);
                off[axis as usize] |= is_off && level.level == self.steps.finer.level;
                // A face of one texel has no other edge to wrap to.
                let is_lone = addressing.length == 1 && addressing.mode == AddressMode::Wrap;
                is_off.then_some(if is_lone { AddressMode::Clamp } else { addressing.mode })
            })
            .collect();
        let is_linear = self.descriptor.setup.sampler.filter == Filter::Linear;
        if self.descriptor.seamless {
            let message = "Three texels meet at a cube's corner, and they share the weight of the missing fourth.";
            let fix = "Do the same in any code that you compare with.";
            return (is_linear && off == [true; 2]).then(|| Finding::note("cube-corner", message, fix));
        }
        let remedy = Remedy::descriptor("Make it seamless", self.options, |it| it.seamless = true);
        let fix = "Set seamlessCubemap (CU_TRSF_SEAMLESS_CUBEMAP in the driver API).";
        if modes.contains(&AddressMode::Wrap) {
            let message = format!(
                "At this edge of {face}, wrap reads the opposite edge of the same face, not the face next door. \
                 A zeroed descriptor means wrap."
            );
            return Some(Finding::mistake("cube-edge-wraps", message, fix).with(remedy));
        }
        let mode = modes.first().filter(|&&mode| is_linear || mode == AddressMode::Border)?;
        let message = format!("At this edge of {face}, {mode} applies within the face, so a seam shows.");
        Some(Finding::note("cube-seam", message, fix).with(remedy))
    }

    /// A gather, and a point read under the linear mipmap filter, pass through the filter's arithmetic.
    fn lone_texel(&self) -> Option<Finding> {
        let setup = &self.descriptor.setup;
        let is_lone = matches!(self.request.lookup, Lookup::Gather(_)) || setup.sampler.filter == Filter::Point;
        let is_odd = |&raw: &u32| f32::from_bits(raw).is_subnormal() || f32::from_bits(raw).is_nan();
        let effect = match setup.format {
            _ if !(is_lone && self.steps.is_blended) => return None,
            DataType::I8 if setup.sampler.read == ReadMode::NormalizedFloat => "rounds i8 to the 16-bit scale",
            DataType::F32 if self.steps.live_taps().flat_map(|tap| &tap.raw).any(is_odd) => {
                "makes a subnormal 0, and drops a NaN's payload"
            }
            _ => return None,
        };
        let message = format!("Here even a single texel passes through the filter, which {effect}.");
        let fix = "For a texel's own bits, use a plain fetch with the point filter and the point mipmap filter.";
        Some(Finding::note("lone-texel-is-filtered", message, fix))
    }

    fn srgb_border(&self) -> Option<Finding> {
        let descriptor = self.descriptor;
        let colours = &descriptor.setup.sampler.border[..descriptor.srgb_channels()];
        let colour = colours.iter().find(|&&colour| colour > 0.0 && colour < 1.0)?;
        let has_border = !descriptor.seamless && descriptor.storage != TextureStorage::Linear;
        (has_border && self.steps.live_taps().any(|tap| tap.index.is_none())).then(|| {
            let message = format!("The border colour {colour} is taken as linear, and rounded to an sRGB code.");
            Finding::note("srgb-border-is-linear", message, "Give it decoded, and expect the nearest code's value.")
        })
    }
}
