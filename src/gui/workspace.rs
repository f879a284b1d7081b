//! The workspace file: a source, a sampler, a view, probes and questions. These structs are its format, and so a promise.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::canvas::Cameras;
use super::document::{Document, DocumentOrigin, Holder};
use super::inquiry::{Inquiry, Premise, StoredInquiry};
use super::levels::Levels;
use super::settings::{Layout, Settings};
use super::stored::{Kind, Text};
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::formats::folder_of;
use crate::options::Words;
use crate::present::colour::{ColourMap, Palette, Shown};
use crate::present::picture::{SecondSampler, View};
use crate::{AddressMode, Coordinate, Example, Filter, Lookup, Plane, RayMode, TextureKind, TextureStorage};

pub(super) const EXTENSION: &str = "texelscope";
const KIND: Kind = Kind { key: "texelscope_workspace", version: 1 };
const LONGEST: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
struct Stored {
    source: Source,
    /// Input and texture options, as on the command line.
    options: Vec<String>,
    /// The levels after the first, if each has a file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    levels: Vec<StoredPath>,
    view: StoredView,
    probe: StoredProbe,
    /// In texels.
    kept_probes: Vec<[f64; 3]>,
    #[serde(flatten)]
    inquiry: StoredInquiry,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Source {
    Spiral,
    Example(Text<Example>),
    File(StoredPath),
    /// With no file, it is the built-in one.
    Capture {
        file: Option<StoredPath>,
        focus: super::recorded::Focus,
    },
    Pasted(super::pasted::Pasted),
}

/// The first is from the workspace's folder, and is tried first, so that the two can move together.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredPath {
    relative: Option<String>,
    absolute: PathBuf,
}

impl StoredPath {
    pub fn new(file: &Path, folder: &Path) -> Result<Self> {
        let absolute = std::path::absolute(file)?;
        Ok(Self { relative: relative(&absolute, folder), absolute })
    }

    /// Where it is, or else where it was.
    pub fn likeliest(self, folder: &Path) -> PathBuf {
        self.relative.map(|relative| folder.join(relative)).filter(|path| path.exists()).unwrap_or(self.absolute)
    }

    /// `what` it is, and the `key` that it stands under, are for the error.
    fn find(self, folder: &Path, what: &str, key: &str) -> Result<PathBuf> {
        let cause = format!("its {what}, {}, is not there", self.absolute.display());
        let mut places = self.relative.map(|relative| folder.join(relative)).into_iter().chain([self.absolute]);
        let missing = || Error::invalid(cause, format!("Put it back, or correct {key:?} in the workspace"));
        places.find(|path| path.exists()).ok_or_else(missing)
    }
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
    #[serde(default)]
    transfer: Option<Text<crate::present::transfer::Transfer>>,
    planes: bool,
    cameras: Cameras,
}

#[derive(Serialize, Deserialize)]
struct StoredProbe {
    /// As text, since JSON has no NaN or infinity.
    at: [Text<f32>; 3],
    pinned: bool,
    /// With none, the source is one plain 3D array, whatever its shape and whatever its file declares.
    #[serde(default)]
    call: Option<StoredCall>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredCall {
    layer: i32,
    index: i32,
    lookup: StoredLookup,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredLookup {
    #[default]
    Plain,
    Lod(Text<f32>),
    Grad([[Text<f32>; 3]; 2]),
    Gather(usize),
}

impl StoredLookup {
    fn new(lookup: Lookup) -> Self {
        match lookup {
            Lookup::Lod(lod) => Self::Lod(Text(lod)),
            Lookup::Grad(dx, dy) => Self::Grad([dx, dy].map(|gradient| gradient.to_array().map(Text))),
            Lookup::Gather(component) => Self::Gather(component),
            _ => Self::Plain,
        }
    }

    fn restore(self) -> Lookup {
        let vector = |parts: [Text<f32>; 3]| Coordinate::from(parts.map(|text| text.0));
        match self {
            Self::Plain => Lookup::Plain,
            Self::Lod(lod) => Lookup::Lod(lod.0),
            Self::Grad([dx, dy]) => Lookup::Grad(vector(dx), vector(dy)),
            Self::Gather(component) => Lookup::Gather(component),
        }
    }
}

#[derive(Clone)]
pub(super) struct Workspace {
    pub origin: DocumentOrigin,
    /// The back end belongs to the machine, and is not stored.
    pub settings: Settings,
    pub cameras: Cameras,
    /// Whether it names no call, and so is of one plain 3D array.
    pub is_of_volume: bool,
    pub inquiry: Inquiry,
}

impl Workspace {
    /// `None` if it is left to the file.
    pub fn stated_kind(&self) -> Option<TextureKind> {
        self.settings.options.kind.or(self.is_of_volume.then_some(TextureKind::ThreeD))
    }

    /// Its settings, once its source is open.
    pub fn settings_for(&self, document: &Document) -> Settings {
        let mut settings = self.settings.clone();
        if self.is_of_volume && !settings.is_volume(document) {
            let (options, is_own) = (&mut settings.options, document.origin.levels == Levels::Own);
            let format = options.texture.with_defaults(document.header()).format;
            options.texture.format = options.texture.format.or(document.specimen().packing().map(|_| format));
            options.storage = options.storage.or(is_own.then_some(TextureStorage::Array));
            (options.kind, options.srgb) = (self.stated_kind(), options.srgb.or(Some(false)));
        }
        settings.conform(document);
        settings
    }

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
        options
            .input(&self.origin.options, self.origin.given_frame())
            .texture(&settings.options.texture, &Default::default());
        options.kind(&settings.options).flag("make-mips", matches!(self.origin.levels, Levels::Made(_)));
        let levels = self
            .origin
            .levels
            .files()
            .iter()
            .map(|file| StoredPath::new(file, folder_of(path)))
            .collect::<Result<_>>()?;
        let source = match &self.origin.place {
            Holder::Showpiece => Source::Spiral,
            Holder::Example(example) => Source::Example(Text(*example)),
            Holder::Pasted(pasted) => Source::Pasted(pasted.clone()),
            Holder::Capture(recorded) => Source::Capture {
                file: recorded.file.as_ref().map(|file| StoredPath::new(file, folder_of(path))).transpose()?,
                focus: recorded.focus,
            },
            Holder::File(file) => Source::File(StoredPath::new(file, folder_of(path))?),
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
            transfer: Some(Text(settings.transfer.clone())),
            planes: settings.shows_planes,
            cameras: self.cameras.clone(),
        };
        let call = Some(StoredCall {
            layer: settings.layer,
            index: settings.index,
            lookup: StoredLookup::new(settings.lookup),
        });
        let probe = StoredProbe { at: settings.at.to_array().map(Text), pinned: settings.is_pinned, call };
        let kept_probes = settings.kept.iter().map(|texels| texels.to_array()).collect();
        let inquiry = StoredInquiry::new(&self.inquiry, folder_of(path))?;
        KIND.write(&Stored { source, options: options.0, levels, view, probe, kept_probes, inquiry }, path, replace)
    }
}

impl Stored {
    fn restore(self, folder: &Path) -> Result<Workspace> {
        let Self { source, options, levels, view, probe, kept_probes, inquiry } = self;
        let place = match source {
            Source::Spiral => Holder::Showpiece,
            Source::Example(example) => Holder::Example(example.0),
            Source::Pasted(pasted) => Holder::Pasted(pasted),
            Source::Capture { file, focus } => {
                DocumentOrigin::capture(file.map(|file| file.find(folder, "capture", "source")).transpose()?, focus)
                    .place
            }
            Source::File(file) => Holder::File(file.find(folder, "volume", "source")?),
        };
        let (input, texture, mut kind) = Words(options).parse()?;
        kind.mip
            .extend(levels.into_iter().map(|file| file.find(folder, "level", "levels")).collect::<Result<Vec<_>>>()?);
        let (is_of_volume, call) = (probe.call.is_none(), probe.call.unwrap_or_default());
        let settings = Settings {
            options: kind.options(texture.over(None)),
            layer: call.layer,
            index: call.index,
            lookup: call.lookup.restore(),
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
            transfer: view.transfer.map(|text| text.0).unwrap_or_default(),
            shows_planes: view.planes,
            at: probe.at.map(|text| text.0).into(),
            is_pinned: probe.pinned,
            kept: kept_probes.into_iter().map(Into::into).collect(),
        };
        let levels = Levels::Own.under(&kind, kind.kind);
        let origin = DocumentOrigin {
            place,
            options: input.options(),
            frame: input.frame.unwrap_or(0),
            levels,
            ..Default::default()
        };
        let inquiry = inquiry.restore(&Premise { origin: origin.clone(), settings: settings.clone() }, folder)?;
        Ok(Workspace { origin, settings, cameras: view.cameras, is_of_volume, inquiry })
    }
}

/// With forward slashes, which every system reads. `None` on another drive.
fn relative(file: &Path, folder: &Path) -> Option<String> {
    let (file, folder) = (folder_of(file).canonicalize().ok()?.join(file.file_name()?), folder.canonicalize().ok()?);
    let (ups, shared) = folder.ancestors().enumerate().find(|(_, ancestor)| file.starts_with(ancestor))?;
    let downs = file.strip_prefix(shared).ok()?.components().map(Component::as_os_str).map(|part| part.to_str());
    Some(std::iter::repeat_n(Some(".."), ups).chain(downs).collect::<Option<Vec<_>>>()?.join("/"))
}
