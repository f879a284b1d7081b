//! The workspace file: a source, a sampler, a view and probes. These structs are its format, and so a promise.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::canvas::Cameras;
use super::document::{DocumentOrigin, Holder};
use super::settings::{Layout, Settings};
use super::stored::{Kind, Text};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::formats::folder_of;
use crate::options::Words;
use crate::present::colour::{ColourMap, Palette, Shown};
use crate::present::picture::{SecondSampler, View};
use crate::{AddressMode, Example, Filter, Plane, RayMode};

pub(super) const EXTENSION: &str = "texelscope";
const KIND: Kind = Kind { key: "texelscope_workspace", version: 1 };
const LONGEST: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    source: Source,
    /// Input and texture options, as on the command line.
    options: Vec<String>,
    view: StoredView,
    probe: StoredProbe,
    /// In texels.
    kept_probes: Vec<[f64; 3]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Spiral,
    Example(Text<Example>),
    /// The first is from the workspace's folder, and is tried first, so that the two can move together.
    File {
        relative: Option<String>,
        absolute: PathBuf,
    },
}

#[derive(Serialize, Deserialize)]
struct StoredView {
    layout: Text<Layout>,
    view: Text<View>,
    plane: Text<Plane>,
    maximised: bool,
    numbers: bool,
    hex: bool,
    true_proportions: bool,
    map: Text<ColourMap>,
    show: Text<Shown>,
    range: [f64; 2],
    log: bool,
    second_filter: Option<Text<Filter>>,
    second_address: Option<Text<AddressMode>>,
    tilt: [f64; 2],
    orbit: [f64; 2],
    rays: Text<RayMode>,
    opacity: f64,
    planes: bool,
    cameras: Cameras,
}

#[derive(Serialize, Deserialize)]
struct StoredProbe {
    /// As text, since JSON has no NaN or infinity.
    at: [Text<f32>; 3],
    pinned: bool,
}

#[derive(Clone)]
pub(super) struct Workspace {
    pub origin: DocumentOrigin,
    /// The back end belongs to the machine, and is not stored.
    pub settings: Settings,
    pub cameras: Cameras,
}

impl Workspace {
    /// `None` if the file is something else.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let read = |length: u64| {
            let mut bytes = Vec::new();
            std::fs::File::open(path).and_then(|file| file.take(length).read_to_end(&mut bytes)).map(|_| bytes)
        };
        let is_named_so = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION));
        let is_marked = |length| read(length).is_ok_and(|bytes| decode(&bytes).contains(&format!("\"{}\"", KIND.key)));
        let is_json = || read(64).is_ok_and(|bytes| decode(&bytes).trim().starts_with('{'));
        if !(path.is_file() && (is_named_so || (is_json() && is_marked(1 << 20)))) {
            return Ok(None);
        }
        let parsed = read(LONGEST).map_err(Error::from).and_then(|bytes| KIND.parse::<Stored>(&bytes));
        parsed.and_then(|stored| stored.restore(folder_of(path))).map(Some).map_err(|error| error.in_file(path))
    }

    pub fn write(&self, path: &Path, replace: bool) -> Result<()> {
        let Settings { palette, second, .. } = self.settings;
        let (settings, mut options) = (&self.settings, Words::default());
        options.input(&self.origin.options, self.origin.given_frame()).texture(&settings.texture, &Default::default());
        let source = match &self.origin.place {
            Holder::Showpiece => Source::Spiral,
            Holder::Example(example) => Source::Example(Text(*example)),
            Holder::File(file) => {
                let absolute = std::path::absolute(file)?;
                Source::File { relative: relative(&absolute, folder_of(path)), absolute }
            }
        };
        let view = StoredView {
            layout: Text(settings.layout),
            view: Text(settings.view),
            plane: Text(settings.plane),
            maximised: settings.is_maximised,
            numbers: settings.shows_numbers,
            hex: settings.is_hex,
            true_proportions: settings.true_proportions,
            map: Text(palette.map),
            show: Text(palette.shown),
            range: palette.range,
            log: palette.is_log,
            second_filter: second.filter.map(Text),
            second_address: second.address.map(Text),
            tilt: settings.tilt,
            orbit: settings.orbit,
            rays: Text(settings.ray_mode),
            opacity: settings.opacity,
            planes: settings.shows_planes,
            cameras: self.cameras.clone(),
        };
        let probe = StoredProbe { at: settings.at.to_array().map(Text), pinned: settings.is_pinned };
        let kept_probes = settings.kept.iter().map(|texels| texels.to_array()).collect();
        KIND.write(&Stored { source, options: options.0, view, probe, kept_probes }, path, replace)
    }
}

impl Stored {
    fn restore(self, folder: &Path) -> Result<Workspace> {
        let Self { source, options, view, probe, kept_probes } = self;
        let place = match source {
            Source::Spiral => Holder::Showpiece,
            Source::Example(example) => Holder::Example(example.0),
            Source::File { relative, absolute } => {
                let cause = format!("its volume, {}, is not there", absolute.display());
                let found = relative
                    .map(|relative| folder.join(relative))
                    .into_iter()
                    .chain([absolute])
                    .find(|path| path.exists());
                Holder::File(
                    found
                        .ok_or_else(|| Error::invalid(cause, "Put it back, or correct \"source\" in the workspace"))?,
                )
            }
        };
        let (input, texture) = Words(options).parse()?;
        let settings = Settings {
            texture: texture.over(None),
            backend: Default::default(),
            layout: view.layout.0,
            view: view.view.0,
            plane: view.plane.0,
            is_maximised: view.maximised,
            shows_numbers: view.numbers,
            is_hex: view.hex,
            true_proportions: view.true_proportions,
            palette: Palette { map: view.map.0, shown: view.show.0, range: view.range, is_log: view.log },
            second: SecondSampler {
                filter: view.second_filter.map(|text| text.0),
                address: view.second_address.map(|text| text.0),
            },
            tilt: view.tilt,
            orbit: view.orbit,
            ray_mode: view.rays.0,
            opacity: view.opacity.clamp(0.0, 1.0),
            shows_planes: view.planes,
            at: probe.at.map(|text| text.0).into(),
            is_pinned: probe.pinned,
            kept: kept_probes.into_iter().map(Into::into).collect(),
        };
        let origin = DocumentOrigin { place, options: input.options(), frame: input.frame.unwrap_or(0) };
        Ok(Workspace { origin, settings, cameras: view.cameras })
    }
}

/// With forward slashes, which every system reads. `None` on another drive.
fn relative(file: &Path, folder: &Path) -> Option<String> {
    let (file, folder) = (folder_of(file).canonicalize().ok()?.join(file.file_name()?), folder.canonicalize().ok()?);
    let (ups, shared) = folder.ancestors().enumerate().find(|(_, ancestor)| file.starts_with(ancestor))?;
    let downs = file.strip_prefix(shared).ok()?.components().map(Component::as_os_str).map(|part| part.to_str());
    Some(std::iter::repeat_n(Some(".."), ups).chain(downs).collect::<Option<Vec<_>>>()?.join("/"))
}
