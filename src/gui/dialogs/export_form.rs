//! The export's grid, method and type, as the user types them.

use std::path::Path;

use egui::Ui;

use super::path_field::{Browse, PathField};
use crate::formats::Container;
use crate::gui::command_line::path_word;
use crate::gui::widgets::{self, Choice, hint, row, segmented};
use crate::options::Words;
use crate::present::numbers::{list, rounded};
use crate::present::parse;
use crate::{
    Align, Axis, DataType, Dataset, Grid, Header, Method, OutputType, PerAxis, ResampleOptions, Result, TextureOptions,
};

pub(super) const NAME_WIDTH: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Same,
    Scale,
    Size,
    Spacing,
    Straighten,
    Rotate,
    Matrix,
    Like,
    Axes,
}

/// Plain text and choices, so that the worker can be asked about it as it stands.
#[derive(Clone, PartialEq)]
pub(super) struct Form {
    kind: Kind,
    scale: String,
    size: String,
    spacing: String,
    rotation: String,
    matrix: String,
    like: std::path::PathBuf,
    axes: PerAxis<String>,
    /// What each of those is called, since a file may have an x that is not its fastest axis.
    names: PerAxis<String>,
    align: Option<Align>,
    pub method: Method,
    dtype: OutputType,
    skip_missing: bool,
    missing_outside: bool,
    fill: String,
    all_frames: bool,
    /// Whether a NetCDF or Zarr output takes every variable of the file.
    pub all_variables: bool,
    /// Whether a Zarr output is one image with coarser levels.
    pub pyramid: bool,
    memory: String,
}

impl Form {
    pub fn new(header: &Header) -> Self {
        let finest = header.geometry.spacing().and_then(|spacing| spacing.to_array().into_iter().reduce(f64::min));
        let is_map = Axis::ALL.iter().any(|&axis| header.geometry.axes[axis].is_latitude());
        Self {
            kind: Kind::Scale,
            scale: if is_map && header.size.z > 1 { flat_scale(header) } else { "2".into() },
            size: list(&header.size.to_array(), |length| length.to_string()),
            spacing: rounded(finest.unwrap_or(1.0), 7),
            rotation: "0, 0, 1 : 30".into(),
            matrix: "1,0,0,0, 0,1,0,0, 0,0,1,0".into(),
            like: Default::default(),
            axes: Default::default(),
            names: PerAxis::from_fn(|axis| header.geometry.axes[axis].label(axis).to_owned()),
            align: None,
            method: Method::Texture,
            dtype: OutputType::Same,
            skip_missing: false,
            missing_outside: false,
            fill: String::new(),
            all_frames: true,
            all_variables: true,
            pyramid: false,
            memory: String::new(),
        }
    }

    /// Changes no value.
    pub fn unchanged(self) -> Self {
        Self { kind: Kind::Same, method: Method::Nearest, ..self }
    }

    /// It may open the file of `like`, so it belongs on a worker.
    pub fn options(&self, texture: TextureOptions, frame: usize) -> Result<ResampleOptions> {
        let (align, size) = (self.align, || parse::size(&self.size));
        let grid = match self.kind {
            Kind::Same => Grid::Same,
            Kind::Scale => parse::amounts(&self.scale)?.as_scale(align),
            Kind::Size => Grid::Size { size: size()?, align },
            Kind::Spacing => parse::amounts(&self.spacing)?.as_spacing(),
            Kind::Straighten => Grid::Straight(given(&self.spacing).map(parse::per_axis).transpose()?),
            Kind::Rotate => parse::rotation(&self.rotation, Some(size()?))?,
            Kind::Matrix => Grid::Matrix { rows: parse::matrix(&self.matrix)?, size: Some(size()?) },
            Kind::Like if self.like.as_os_str().is_empty() => {
                return Err(crate::Error::invalid("no file is named", "Name the one whose grid you want"));
            }
            Kind::Like => Grid::Like(Box::new(Dataset::open_for_grid(&self.like)?.header().clone())),
            Kind::Axes => {
                let given = Axis::ALL.into_iter().filter(|&axis| !self.axes[axis].trim().is_empty());
                Grid::Axes(
                    given
                        .map(|axis| Ok((self.names[axis].clone(), parse::axis_values(&self.axes[axis])?)))
                        .collect::<Result<_>>()?,
                )
            }
        };
        Ok(ResampleOptions {
            grid,
            method: self.method,
            texture,
            dtype: self.dtype,
            frame: (!self.all_frames).then_some(frame),
            skip_missing: self.skip_missing && self.can_skip(),
            missing_outside: self.missing_outside,
            fill: given(&self.fill).map(parse::number).transpose()?,
            no_longitude_wrap: texture.address != PerAxis::default(),
            memory: given(&self.memory).map(parse::bytes).transpose()?,
        })
    }

    /// The files that the grid is read from.
    pub fn inputs(&self) -> Result<Vec<std::path::PathBuf>> {
        Ok(match self.kind {
            Kind::Like if !self.like.as_os_str().is_empty() => Dataset::open_for_grid(&self.like)?.inputs.0,
            Kind::Axes => Axis::ALL.iter().filter_map(|&axis| parse::axis_file(&self.axes[axis])).collect(),
            _ => Vec::new(),
        })
    }

    /// The same as options of `resample`, which reads each text as the form does.
    pub fn add_words(&self, words: &mut Words) -> Result<()> {
        let tight = |text: &str| text.trim().replace(", ", ",").replace(" : ", ":");
        match self.kind {
            Kind::Same | Kind::Size => words,
            Kind::Scale => words.value("scale", tight(&self.scale)),
            Kind::Spacing => words.value("spacing", tight(&self.spacing)),
            Kind::Straighten => words.flag("straighten", true).optional("spacing", given(&self.spacing).map(tight)),
            Kind::Rotate => words.value("rotate", tight(&self.rotation)),
            Kind::Matrix => words.value("matrix", tight(&self.matrix)),
            Kind::Like => words.value("like", path_word(&self.like)?),
            Kind::Axes => {
                for axis in Axis::ALL.into_iter().filter(|&axis| !self.axes[axis].trim().is_empty()) {
                    let listed =
                        self.axes[axis].trim().strip_prefix('@').map(|file| path_word(file.as_ref())).transpose()?;
                    words.value(
                        "axis",
                        format!(
                            "{}={}",
                            self.names[axis],
                            listed.map_or(tight(&self.axes[axis]), |file| format!("@{file}"))
                        ),
                    );
                }
                words
            }
        }
        .optional("size", matches!(self.kind, Kind::Size | Kind::Rotate | Kind::Matrix).then(|| tight(&self.size)))
        .optional("align", self.align.filter(|_| matches!(self.kind, Kind::Size | Kind::Scale)))
        .value("method", self.method)
        .optional("dtype", Some(self.dtype).filter(|&dtype| dtype != OutputType::Same))
        .flag("skip-missing", self.skip_missing && self.can_skip())
        .flag("nan-outside", self.missing_outside)
        .optional("fill", given(&self.fill))
        .optional("memory", given(&self.memory));
        Ok(())
    }

    pub fn has_pyramid_in(&self, path: &Path) -> bool {
        self.pyramid && Container::for_path(path) == Some(Container::Zarr)
    }

    fn can_skip(&self) -> bool {
        !matches!(self.method, Method::Texture | Method::Nearest)
    }

    pub fn show_grid(&mut self, ui: &mut Ui, header: &Header, like: &mut PathField) {
        let kinds = [
            (Kind::Same, "The source's own texel centres"),
            (Kind::Scale, "So many times as many samples in the same box"),
            (Kind::Size, "So many samples in the same box"),
            (Kind::Spacing, "Exactly this spacing, from the same corner"),
            (Kind::Straighten, "An even grid along the world's axes, for a tilted scan"),
            (Kind::Rotate, "Turn the content about its centre"),
            (Kind::Matrix, "Any map from an output index to a source index"),
            (Kind::Like, "Another file's grid"),
            (Kind::Axes, "World coordinates on each axis"),
        ];
        row(ui, "Grid", NAME_WIDTH, |ui| {
            segmented(ui, "Grid", &mut self.kind, kinds.map(|(kind, tip)| Choice::new(kind, format!("{kind:?}"), tip)))
        });
        let field = |ui: &mut Ui, name: &str, text: &mut String, example: &str| {
            row(ui, name, NAME_WIDTH, |ui| {
                widgets::text_field(ui, &format!("Output {}", name.to_lowercase()), text, example, ui.available_width())
            });
        };
        match self.kind {
            Kind::Same | Kind::Size => {}
            Kind::Scale => field(ui, "Scale", &mut self.scale, "2 or 2, 2, 1"),
            Kind::Spacing => field(ui, "Spacing", &mut self.spacing, "1 or 0.5, 0.5, 2"),
            Kind::Straighten => field(ui, "Spacing", &mut self.spacing, "each axis's finest"),
            Kind::Rotate => field(ui, "Turn", &mut self.rotation, "axis x, y, z : degrees"),
            Kind::Matrix => field(ui, "Matrix", &mut self.matrix, "12 numbers, row by row"),
            Kind::Like => drop(row(ui, "File", NAME_WIDTH, |ui| like.show(ui, "Grid's file", &[Browse::File]))),
            Kind::Axes => {
                for axis in Axis::ALL {
                    let info = &header.geometry.axes[axis];
                    let now = crate::present::summary::axis(info)
                        .map_or("start:stop:step".into(), |now| format!("now {now}"));
                    field(ui, axis.name(), &mut self.axes[axis], &now);
                }
                hint(ui, "Type start:stop:step, a list, or @file. An empty axis stays as it is.");
            }
        }
        self.like = like.path();
        if matches!(self.kind, Kind::Size | Kind::Rotate | Kind::Matrix) {
            field(ui, "Size", &mut self.size, "128, 128, 64");
        }
        if matches!(self.kind, Kind::Size | Kind::Scale) {
            let aligns = [
                Choice::new(None, "auto", "Edges, but corners on a latitude"),
                Choice::new(Some(Align::Edges), "Edges", "The box keeps its outer edges"),
                Choice::new(Some(Align::Corners), "Corners", "The end samples are on the end texels' centres"),
            ];
            row(ui, "Align", NAME_WIDTH, |ui| segmented(ui, "Align", &mut self.align, aligns));
        }
    }

    pub fn show_method(&mut self, ui: &mut Ui) {
        let methods = [
            (Method::Texture, "Exactly what tex3D returns under the window's sampler"),
            (Method::Nearest, "Stored values, untouched; for labels"),
            (Method::Linear, "Trilinear, with full-precision weights"),
            (Method::Cubic, "The B-spline through the texels"),
            (Method::Area, "The mean over each output cell; for reducing"),
        ];
        row(ui, "Method", NAME_WIDTH, |ui| {
            segmented(
                ui,
                "Method",
                &mut self.method,
                methods.map(|(method, tip)| Choice::new(method, format!("{method:?}"), tip)),
            )
        });
    }

    pub fn show_output(&mut self, ui: &mut Ui, header: &Header) {
        row(ui, "Type", NAME_WIDTH, |ui| {
            let types = [OutputType::Same, OutputType::Fetched]
                .into_iter()
                .chain(DataType::ALL.iter().copied().map(OutputType::Physical));
            let chooser = egui::ComboBox::from_id_salt("type").height(400.0).selected_text(self.dtype.to_string());
            let listed = chooser.show_ui(ui, |ui| {
                types.for_each(|dtype| drop(ui.selectable_value(&mut self.dtype, dtype, dtype.to_string())))
            });
            listed
                .response
                .accessible_name("Output type")
                .on_hover_text("same keeps the stored type and scale; fetched is the fetch's own result");
            ui.add_space(12.0);
            ui.label("Fill");
            widgets::text_field(ui, "Fill", &mut self.fill, "for missing", 90.0)
                .on_hover_text("The physical value to write for missing samples");
            ui.add_space(12.0);
            ui.label("Memory");
            widgets::text_field(ui, "Memory", &mut self.memory, "half of free", ui.available_width());
        });
        row(ui, "", NAME_WIDTH, |ui| {
            let skip =
                ui.add_enabled(self.can_skip(), egui::Checkbox::new(&mut self.skip_missing, "Skip missing values"));
            skip.on_hover_text("Leave them out of the blend, and scale the other weights up to 1");
            ui.checkbox(&mut self.missing_outside, "NaN outside")
                .on_hover_text("Samples outside the source are missing, whatever the address mode");
            if header.frames > 1 {
                ui.checkbox(&mut self.all_frames, format!("All {} frames", header.frames));
            }
        });
    }
}

/// The text of a field that may be left empty.
fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// Doubles a map, and keeps its levels or times.
fn flat_scale(header: &Header) -> String {
    let is_horizontal = |axis: Axis| matches!(header.geometry.axes[axis].bearing(), Some(Axis::X | Axis::Y));
    Axis::ALL.map(|axis| if is_horizontal(axis) { "2" } else { "1" }).join(", ")
}

/// The source's own format where it can be written, and otherwise one that keeps its geometry.
pub(super) fn usual_extension(source: Option<&Path>, header: &Header) -> &'static str {
    let name = source.and_then(Path::file_name).unwrap_or_default().to_string_lossy().to_lowercase();
    let writable = crate::formats::WRITERS.iter().flat_map(|writer| writer.extensions);
    let own =
        writable.filter(|extension| name.ends_with(&format!(".{extension}"))).max_by_key(|extension| extension.len());
    let is_listed = Axis::ALL.iter().any(|&axis| header.geometry.axes[axis].coordinates.is_some());
    own.copied().unwrap_or(if is_listed { "nc" } else { "nrrd" })
}
