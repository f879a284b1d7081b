//! A site: the fetches that one line of one kernel makes from one texture, in every launch.

use std::collections::HashMap;

use texelscope_capture::{Fetch, Form, Place, Recording, Sight, Tally, Variant, joined};

use super::{Capture, Replay};
use crate::texture::{Lookup, Request};
use crate::volume::Coordinate;

/// An unrolled loop has many instructions on one line, and they are one site. Without lines, each is its own.
#[derive(Clone, Debug, Default)]
pub struct Site {
    pub kernel: String,
    /// Its own line, and then each that it was inlined at.
    pub places: Vec<Place>,
    pub form: Form,
    /// `None` for fetches that have only a count.
    pub handle: Option<u64>,
    /// `None` if no texture has had that handle.
    pub texture: Option<usize>,
    pub is_destroyed: bool,
    pub is_freed: bool,
    /// This count, the next two and the ranges are exact.
    pub fetches: u64,
    pub outside: Option<u64>,
    pub not_finite: u64,
    /// Of x, y, z and the layer.
    pub ranges: [Option<[f64; 2]>; 4],
    /// Each is a launch, and a tally in it.
    pub tallies: Vec<[usize; 2]>,
    /// Among the capture's.
    pub findings: Vec<usize>,
    pub replay: Replay,
}

/// A fetch that was kept.
#[derive(Clone, Copy, Debug)]
pub struct Sampled<'a> {
    pub launch: usize,
    /// The texture as that launch saw it.
    pub sight: Option<&'a Sight>,
    /// Its thread, its block and the card's result.
    pub fetch: &'a Fetch,
    pub request: Request,
    /// How many fetches it stands for. It is 0 for one that was kept for being outside or not finite.
    pub weight: f64,
}

fn request(form: &Form, fetch: &Fetch) -> Request {
    let number =
        |bits: u32| if form.has_integer_coordinates { bits.cast_signed() as f32 } else { f32::from_bits(bits) };
    let gradient = |first: usize| Coordinate::from([0, 1, 2].map(|axis| f32::from_bits(fetch.detail[first + axis])));
    let lookup = match form.variant {
        _ if form.is_indexed() => return Request::index(fetch.at[0].cast_signed()),
        Variant::Plain => Lookup::Plain,
        Variant::Lod => Lookup::Lod(number(fetch.detail[0])),
        Variant::Grad => Lookup::Grad(gradient(0), gradient(3)),
        Variant::Gather(component) => Lookup::Gather(component.into()),
    };
    let layer = form.kind().is_some_and(|kind| kind.is_layered()).then(|| fetch.layer.cast_signed());
    Request { at: fetch.at.map(number).into(), layer, lookup, ..Request::default() }
}

pub(super) fn sites(recording: &Recording) -> Vec<Site> {
    let (mut sites, mut known) = (Vec::<Site>::new(), HashMap::new());
    for (number, launch) in recording.launches.iter().enumerate() {
        for (index, tally) in launch.tallies.iter().enumerate() {
            let (instruction, sight) =
                (&recording.instructions[tally.instruction], tally.sight.map(|it| launch.sights[it]));
            let (texture, is_destroyed, is_freed) =
                sight.map_or((None, false, false), |it| (Some(it.texture), it.is_destroyed, it.is_freed));
            let (alone, form) = (
                instruction.places.is_empty().then_some(tally.instruction),
                Form { used: 0, ..instruction.form.clone() },
            );
            let key =
                (&instruction.kernel, &instruction.places, alone, form, tally.handle, texture, is_destroyed, is_freed);
            let at = *known.entry(key).or_insert_with(|| {
                let (kernel, places, form) =
                    (instruction.kernel.clone(), instruction.places.clone(), instruction.form.clone());
                let (handle, outside) = (tally.handle, Some(0));
                sites.push(Site {
                    kernel,
                    places,
                    form,
                    handle,
                    texture,
                    is_destroyed,
                    is_freed,
                    outside,
                    ..Site::default()
                });
                sites.len() - 1
            });
            sites[at].form.used |= instruction.form.used;
            sites[at].add(tally, [number, index]);
        }
    }
    sites
}

impl Site {
    fn add(&mut self, tally: &Tally, at: [usize; 2]) {
        self.fetches = self.fetches.saturating_add(tally.count);
        self.not_finite = self.not_finite.saturating_add(tally.not_finite);
        self.outside = self.outside.zip(tally.outside).map(|(a, b)| a.saturating_add(b));
        self.ranges = std::array::from_fn(|axis| joined(self.ranges[axis], tally.ranges[axis]));
        self.tallies.push(at);
    }

    /// Such as "tex2DLod".
    pub fn call(&self) -> String {
        self.form.call()
    }
}

impl Capture {
    /// Each with the number of its launch.
    pub fn tallies<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = (usize, &'a Tally)> + Clone {
        site.tallies.iter().map(|&[launch, tally]| (launch, &self.recording.launches[launch].tallies[tally]))
    }

    /// A site's kept fetches, launch by launch.
    pub fn sample<'a>(&'a self, site: &'a Site) -> impl Iterator<Item = Sampled<'a>> {
        self.tallies(site).flat_map(move |(launch, tally)| {
            let sight = tally.sight.map(|sight| &self.recording.launches[launch].sights[sight]);
            let fair = tally.sample.iter().map(|fetch| (fetch, tally.count as f64 / tally.sample.len() as f64));
            let all = fair.chain(tally.oddities.iter().map(|fetch| (fetch, 0.0)));
            all.map(move |(fetch, weight)| Sampled {
                launch,
                sight,
                fetch,
                request: request(&site.form, fetch),
                weight,
            })
        })
    }
}
