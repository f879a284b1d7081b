//! What a source says about itself beyond its values and their places. Each writer keeps it, or says what is lost.

mod intent;
mod keys;

use glam::{DAffine3, DMat3, DVec3};
pub use intent::Intent;
pub use keys::Keys;

use super::{Attributes, DataType, Header, Space};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// The variable's own, without those that a header has fields for, such as its unit and packing.
    pub attributes: Attributes,
    /// Those of the file around it.
    pub file_attributes: Attributes,
    /// The name of a microscope's image.
    pub title: Option<String>,
    pub description: Option<String>,
    pub worlds: Option<Worlds>,
    pub intent: Option<Intent>,
    /// One for each channel, or none at all.
    pub channels: Vec<Channel>,
    /// NRRD's word for what the channels are together, unless it is "vector", and how many it takes. 0 is any number.
    pub kind: Option<(&'static str, usize)>,
    /// Whether the channels are the components of something that points.
    pub has_vectors: bool,
    pub measurement_frame: Option<MeasurementFrame>,
    pub keys: Keys,
    pub crystal: Option<Crystal>,
    pub map: Option<Map>,
    /// For an array in Fortran order: whether each of t, z, y, x and c keeps a dimension even of length 1.
    pub fortran_order: Option<[bool; 5]>,
    /// A phrase for each thing of the source's that no output will have.
    pub dropped: Vec<String>,
}

/// The worlds that NIfTI's two transforms lead to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Worlds {
    pub qform_code: i32,
    pub sform_code: i32,
    /// From the sform's world to the qform's, in millimetres, where they are not the same.
    pub to_qform: Option<DAffine3>,
}

impl Worlds {
    /// The standard brain that one of them is, if any.
    pub fn template(&self) -> Option<&'static str> {
        [self.sform_code, self.qform_code].into_iter().find_map(|code| match code {
            3 => Some("Talairach"),
            4 => Some("MNI 152"),
            5 => Some("a template's"),
            _ => None,
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Channel {
    pub name: Option<String>,
    pub colour: Option<[u8; 3]>,
    /// OME-Zarr's contrast: the least and greatest value, and the start and end of those that are shown.
    pub window: Option<[f64; 4]>,
}

/// The axes along which the components of vectors, tensors and diffusion gradients are measured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeasurementFrame {
    pub axes: DMat3,
    /// What `axes` is given in, which on another file's grid is not the geometry's.
    pub space: Option<Space>,
}

impl MeasurementFrame {
    pub fn axes_in(&self, space: Option<Space>) -> DMat3 {
        let signs = self.space.zip(space).map_or(DVec3::ONE, |(own, other)| own.signs_to_ras() * other.signs_to_ras());
        DMat3::from_diagonal(signs) * self.axes + DMat3::ZERO
    }
}

/// A unit cell that is more than the box around the values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Crystal {
    /// In ångströms.
    pub lengths: [f64; 3],
    pub angles: [f64; 3],
    pub space_group: i32,
}

/// The fields of an MRC header that mean nothing in another format.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Map {
    /// Space group 0, which some programs give to volumes and stacks alike.
    pub lacks_group: bool,
    /// The operators of the space group, in lines of 80 letters.
    pub symmetry: Vec<u8>,
    /// The history, in the same form.
    pub labels: Vec<u8>,
    pub sampling: [i32; 3],
    pub edges: [usize; 3],
    pub start: [i32; 3],
    pub origin: DVec3,
}

/// How the output's grid came about, as far as that bears on the metadata.
#[derive(Clone, Copy)]
pub enum Regridding<'a> {
    /// Other samples of the same world.
    InPlace,
    /// The grid of a file with this metadata.
    Like(&'a Metadata),
    /// The content has turned within the world.
    Turned,
}

impl Metadata {
    /// The kind of a real and an imaginary part.
    pub const COMPLEX: Option<(&'static str, usize)> = Some(("complex", 2));

    /// What still holds on another grid. What does not is added to `notes`.
    pub fn after(&self, regridding: Regridding, notes: &mut Vec<String>) -> Self {
        let mut new = self.clone();
        new.forget_grid();
        match regridding {
            Regridding::InPlace => {}
            Regridding::Like(other) => {
                new.worlds = other.worlds.filter(|worlds| worlds.qform_code + worlds.sform_code > 0).or(self.worlds);
                if self.intent.as_ref().is_some_and(Intent::follows_axes) {
                    notes.push("FSL measures displacements along the source's axes, and they are not converted".into());
                }
            }
            Regridding::Turned => new.turn(notes),
        }
        new
    }

    /// Drops what describes the texels' old places in the array.
    pub fn forget_grid(&mut self) {
        self.dropped.extend(self.keys.forget_grid());
        let stale = [&mut self.attributes, &mut self.file_attributes].map(Attributes::forget_grid).concat();
        self.dropped.extend(
            listing(stale.iter().map(String::as_str)).map(|names| format!("attributes about the old grid ({names})")),
        );
        self.drop_intent_if(Intent::is_tied_to_grid, "its own grid");
    }

    fn turn(&mut self, notes: &mut Vec<String>) {
        if self.has_vectors {
            notes.push("the vectors or tensors move, but keep their components: they are not turned".into());
        }
        self.dropped.extend(self.keys.forget_directions());
        if let Some((worlds, name)) =
            self.worlds.as_mut().and_then(|worlds| worlds.template().map(|name| (worlds, name)))
        {
            const ALIGNED: i32 = 2;
            (worlds.qform_code, worlds.sform_code) = (worlds.qform_code.min(ALIGNED), worlds.sform_code.min(ALIGNED));
            self.dropped.push(format!("space code ({name}), which the turned content no longer fits"));
        }
        if self.crystal.take().is_some() {
            self.map.iter_mut().for_each(|map| map.symmetry.clear());
            self.dropped.push("crystal cell and space group, which the turned content no longer fits".into());
        }
    }

    /// Follows a choice among `count` channels.
    pub fn select(&mut self, chosen: &[usize], count: usize) {
        if chosen.iter().copied().eq(0..count) {
            return;
        }
        self.channels = chosen.iter().filter_map(|&channel| self.channels.get(channel).cloned()).collect();
        self.dropped.extend(self.keys.select(chosen));
        self.drop_intent_if(Intent::spans_channels, "all the channels");
        self.kind.take_if(|(name, _)| *name != "list");
        self.has_vectors &= chosen.len() > 1;
        self.measurement_frame.take_if(|_| !self.keys.has_gradients());
    }

    /// Drops what describes other numbers of channels or frames than these.
    pub fn fit(&mut self, channels: usize, frames: usize) {
        if self.channels.len() > channels {
            self.channels.truncate(channels);
        } else if !self.channels.is_empty() {
            self.channels.resize(channels, Channel::default());
        }
        self.kind.take_if(|(_, count)| channels == 1 || ![0, channels].contains(count));
        self.dropped.extend(self.keys.fit(channels, frames));
    }

    fn drop_intent_if(&mut self, is_void: fn(&Intent) -> bool, need: &str) {
        let intent = self.intent.take_if(|intent| is_void(intent));
        self.dropped.extend(intent.map(|intent| format!("intent ({intent}), which needs {need}")));
    }

    /// Takes a description of each channel, unless none of them says anything.
    pub fn set_channels(&mut self, channels: Vec<Channel>) {
        if channels.iter().any(|channel| *channel != Channel::default()) {
            self.channels = channels;
        }
    }
}

/// The first few names and a count of the rest, for a note. `None` if there are none.
pub fn listing<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    const SHOWN: usize = 4;
    let names: Vec<String> =
        names.into_iter().map(|name| format!("{name:.40}").replace(char::is_control, " ")).collect();
    match names.len().saturating_sub(SHOWN) {
        0 | 1 => (!names.is_empty()).then(|| names.join(", ")),
        rest => Some(format!("{} and {rest} more", names[..SHOWN].join(", "))),
    }
}

impl Header {
    /// Whether each texel is a complex number of a type that formats have a name for.
    #[doc(hidden)]
    pub fn is_complex(&self) -> bool {
        let has_parts = self.channels == 2 && matches!(self.dtype, DataType::F32 | DataType::F64);
        has_parts && self.metadata.kind == Metadata::COMPLEX
    }

    /// Whether channels that a file calls only a vector could be one in space, rather than colours or a spectrum.
    #[doc(hidden)]
    pub fn could_hold_vectors(&self) -> bool {
        matches!(self.channels, 2 | 3) && self.dtype.is_float() && self.geometry.directions.is_some()
    }
}
