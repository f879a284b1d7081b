//! What is known of one site, and the words for its numbers.

use super::Verdict;
use crate::capture::{Capture, Mending, Sampled, Site};
use crate::cpu::{Model, Steps, Texels};
use crate::texture::{AddressMode, Descriptor, DescriptorOptions, Filter, Lookup};
use crate::volume::{Axis, TexelIndex};

const MOST_JUDGED: usize = 2048;

/// Where a fetch lands does not depend on the values.
struct Zeros;

impl Texels for Zeros {
    fn raw(&self, _: usize, _: TexelIndex) -> [u32; 4] {
        [0; 4]
    }
}

pub(super) struct Evidence<'a> {
    pub capture: &'a Capture,
    pub site: &'a Site,
    /// The sites of the same kernel and texture, with this one.
    pub siblings: &'a [usize],
    pub texture: &'a texelscope_capture::Texture,
    pub descriptor: Descriptor,
    pub options: DescriptorOptions,
    /// Some of the kept fetches. There are none if the call does not suit the texture.
    pub fetches: Vec<(Sampled<'a>, Steps)>,
}

/// With a comma between thousands.
pub(crate) fn counted(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A coordinate, to six digits.
pub(super) fn short(value: f64) -> String {
    let rounded: f64 = if value.fract() == 0.0 { value } else { format!("{value:.5e}").parse().unwrap_or(value) };
    if rounded != value && rounded.fract() == 0.0 {
        // Just beyond an edge must not read as on it.
        (value as f32).to_string()
    } else if rounded == 0.0 || (1e-4..1e10).contains(&rounded.abs()) {
        (rounded + 0.0).to_string()
    } else {
        format!("{:e}", rounded as f32)
    }
}

/// To within the rounding of an f32 and a product or two.
pub(super) fn is_whole(value: f64) -> bool {
    (value - value.round()).abs() <= value.abs() * 4e-7
}

impl<'a> Evidence<'a> {
    /// The site has a texture. The error says why it cannot be judged.
    pub fn new(capture: &'a Capture, site: &'a Site, siblings: &'a [usize]) -> Result<Self, Box<Verdict>> {
        let number = site.texture.unwrap_or_default();
        let descriptor = capture.descriptor(number).map_err(|error| {
            Verdict::note("unmodelled-setting", format!("This texture is beyond the model: {error}."), "")
        })?;
        let kept: usize = capture.tallies(site).map(|(_, tally)| tally.sample.len()).sum();
        // A stride could fall in step with the rows.
        let mut random = fastrand::Rng::with_seed(1);
        let chosen = capture.sample(site).filter(|it| it.weight == 0.0 || random.usize(..kept) < MOST_JUDGED);
        let (model, is_suited) = (Model::new(&descriptor, &Zeros), site.suits(&descriptor));
        // The model cannot choose a level on a cube, but the face and the place on it do not need one.
        let steps = |mut request: crate::texture::Request| {
            if descriptor.kind.is_cube() && matches!(request.lookup, Lookup::Grad(..)) {
                request.lookup = Lookup::Plain;
            }
            model.steps(&request)
        };
        let fetches = chosen.take_while(|_| is_suited).map(|it| (it, steps(it.request))).collect();
        let (texture, options) = (&capture.recording.textures[number], capture.options(number));
        Ok(Self { capture, site, siblings, texture, descriptor, options, fetches })
    }

    /// Those that have a place in the texture. A cube's direction and an index have none.
    pub fn axes(&self) -> impl Iterator<Item = Axis> + Clone {
        let has_place = !self.descriptor.kind.is_cube() && !self.site.form.has_integer_coordinates;
        Axis::ALL.into_iter().filter(move |&axis| has_place && self.site.ranges[axis as usize].is_some())
    }

    /// An axis of one texel says nothing about how a program counts.
    pub fn long_axes(&self) -> impl Iterator<Item = Axis> + Clone {
        self.axes().filter(|&axis| self.descriptor.size[axis] > 1)
    }

    pub fn length(&self, axis: Axis) -> f64 {
        self.descriptor.size[axis] as f64
    }

    /// The texels in one unit of a coordinate.
    pub fn unit(&self, axis: Axis) -> f64 {
        if self.descriptor.is_normalized() { self.length(axis) } else { 1.0 }
    }

    pub fn range(&self, axis: Axis) -> [f64; 2] {
        self.site.ranges[axis as usize].unwrap_or_default()
    }

    /// How far the coordinates go beyond the texture, in lengths of it.
    pub fn reach(&self, axis: Axis) -> f64 {
        let [least, most] = self.range(axis).map(|end| end * self.unit(axis) / self.length(axis));
        (-least).max(most - 1.0)
    }

    pub fn mode(&self, axis: Axis) -> AddressMode {
        self.descriptor.setup.sampler.effective_address(axis)
    }

    pub fn is_linear(&self) -> bool {
        self.descriptor.setup.sampler.filter == Filter::Linear
    }

    /// The different finite coordinates in the sample, in order.
    pub fn values(&self, axis: Axis) -> Vec<f64> {
        let mut values: Vec<f64> = self.fetches.iter().map(|(it, _)| it.request.at[axis].into()).collect();
        values.retain(|value| value.is_finite());
        values.sort_by(f64::total_cmp);
        values.dedup();
        values
    }

    /// An estimate from the sample, from 0 to 1.
    pub fn share(&self, has: impl Fn(&Sampled, &Steps) -> bool) -> f64 {
        let sum = |all: bool| {
            self.fetches.iter().filter(|(it, steps)| all || has(it, steps)).map(|(it, _)| it.weight).sum::<f64>()
        };
        sum(false) / sum(true).max(f64::MIN_POSITIVE)
    }

    pub fn share_outside(&self) -> f64 {
        self.site.outside.unwrap_or(0) as f64 / self.site.fetches as f64
    }

    /// Such as "All 320 fetches".
    pub fn exactly(&self, count: u64) -> String {
        match self.site.fetches {
            all if count >= all => format!("All {} fetches", counted(all)),
            all => format!("{} of the {} fetches", counted(count), counted(all)),
        }
    }

    /// The same for a share, which is exact only if every fetch was kept.
    pub fn about(&self, share: f64) -> String {
        let all = self.site.fetches;
        match 100.0 * share {
            _ if self.fetches.len() as u64 == all => self.exactly((share * all as f64).round() as u64),
            100.0.. => format!("All {} sampled fetches", counted(self.fetches.len() as u64)),
            ..0.5 => format!("A few of the {} fetches", counted(all)),
            percent => format!("About {percent:.0}% of the {} fetches", counted(all)),
        }
    }

    /// Such as "y runs from 81.25 to 90".
    pub fn runs(&self, axis: Axis) -> String {
        match self.range(axis).map(short) {
            [least, most] if least == most => format!("{axis} is {least}"),
            [least, most] => format!("{axis} runs from {least} to {most}"),
        }
    }

    /// Such as "5 x 4".
    pub fn size(&self) -> String {
        let lengths = self.descriptor.size.to_array().map(|length| length.to_string());
        lengths[..self.descriptor.kind.coordinates()].join(" x ")
    }

    pub fn with_options(&self, label: impl Into<String>, change: impl FnOnce(&mut DescriptorOptions)) -> Mending {
        let mut options = self.options;
        change(&mut options);
        Mending { options: Some(options), ..Mending::named(label) }
    }
}
