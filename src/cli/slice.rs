//! `texelscope slice`.

use std::path::PathBuf;

use clap::Args;
use image::RgbaImage;

use super::arguments::{Input, TextureArguments};
use super::fetches::FetchArguments;
use super::opening::with_backend;
use super::subject::Subject;
use super::terminal;
use super::texture_input::TextureInput;
use crate::inspect::findings;
use crate::options::KindArguments;
use crate::present::colour::{ColourMap, Palette, Shown};
use crate::present::numbers::{computed, rounded};
use crate::present::parse;
use crate::present::picture::{self, Pane, SecondSampler, View};
use crate::present::transfer::Transfer;
use crate::{
    AddressMode, Backend, Cut, Dataset, Error, Filter, Header, PerAxis, Plane, RayMode, RayOptions, Result,
    TextureOptions, Viewport,
};

#[derive(Args)]
pub(super) struct Slice {
    /// The volume
    file: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
    /// host, texture, split, difference or samplers
    #[arg(long, default_value = "split")]
    view: View,
    /// The second sampler's filter, under --view samplers [default: the first's]
    #[arg(long, value_name = "FILTER")]
    second_filter: Option<Filter>,
    /// Its address mode [default: the first's]
    #[arg(long, value_name = "MODE")]
    second_address: Option<AddressMode>,
    /// Draw the whole volume by marching rays through the texture: maximum or shaded
    #[arg(long, value_name = "KIND", conflicts_with = "mosaic")]
    project: Option<RayMode>,
    /// How solid a shaded volume is, from 0 to 1 [default: 0.7]
    #[arg(long, value_name = "F", requires = "project")]
    opacity: Option<f64>,
    /// A shaded volume's transfer function: ramp, surface, shells, bone, tissue, or points as in 100:0,300:0.8:ffeedd
    #[arg(long, value_name = "CURVE", requires = "project", allow_hyphen_values = true)]
    transfer: Option<Transfer>,
    #[command(flatten)]
    place: PlaceArguments,
    #[command(flatten)]
    colours: Colours,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    texture: TextureArguments,
    #[command(flatten)]
    kind: KindArguments,
    #[command(flatten)]
    fetch: FetchArguments,
}

#[derive(Args)]
#[command(next_help_heading = "Place")]
struct PlaceArguments {
    /// xy, xz or yz
    #[arg(long, default_value = "xy")]
    plane: Plane,
    /// Which slice, from 0; it may be fractional, or beyond the volume [default: the middle one]
    #[arg(long, value_name = "N", allow_hyphen_values = true, value_parser = parse::finite_number)]
    index: Option<f64>,
    /// Turn the plane by these degrees about the axes that run across, down and through it
    #[arg(long, value_name = "A,D,T", allow_hyphen_values = true, value_parser = |text: &str| parse::finite::<3>(text, "20,30,0"))]
    oblique: Option<[f64; 3]>,
    /// Lay out every slice, with this many in a row
    #[arg(long, value_name = "COLUMNS", conflicts_with = "oblique", value_parser = clap::value_parser!(u32).range(1..))]
    mosaic: Option<u32>,
    /// Unfold a cube as a cross
    #[arg(long, conflicts_with_all = ["oblique", "mosaic", "plane", "project"])]
    cross: bool,
    /// Draw texels as long as their spacing says
    #[arg(long)]
    true_proportions: bool,
    /// Pixels for each texel
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..))]
    zoom: u32,
    /// Texels to show beyond each edge
    #[arg(long, value_name = "N", default_value = "0")]
    margin: u32,
    /// In place of --zoom and --margin: the picture's top left corner, in texels
    #[arg(long, value_name = "U,V", allow_hyphen_values = true, value_parser = |text: &str| parse::finite::<2>(text, "0,0"), requires = "step", conflicts_with_all = ["zoom", "margin"])]
    corner: Option<[f64; 2]>,
    /// With it, the size of a pixel, in texels
    #[arg(long, value_name = "DU,DV", allow_hyphen_values = true, value_parser = |text: &str| parse::finite::<2>(text, "0.5,0.5"), requires = "pixels")]
    step: Option<[f64; 2]>,
    /// And the number of pixels
    #[arg(long, value_name = "W,H", value_parser = parse::pixels, requires = "corner")]
    pixels: Option<[usize; 2]>,
}

#[derive(Args)]
#[command(next_help_heading = "Colours")]
struct Colours {
    /// gray, viridis, magma, turbo, diverging or labels [default: gray, or diverging for a difference]
    #[arg(long, value_name = "MAP")]
    map: Option<ColourMap>,
    /// The values at the ends of the map [default: the least and greatest in the picture]
    #[arg(long, value_name = "LOW,HIGH", value_parser = parse::range, allow_hyphen_values = true)]
    range: Option<[f64; 2]>,
    /// Spread the map on a log scale
    #[arg(long)]
    log: bool,
    /// The one channel to show, or rgb [default: 0, or rgb with 3 or 4 channels]
    #[arg(long, value_name = "CHANNEL")]
    show: Option<Shown>,
}

impl PlaceArguments {
    /// A layer is a slice, and in a layered cube `--index` then counts its faces.
    fn show_layer(&mut self, layer: Option<i32>, descriptor: &crate::Descriptor) -> Result<()> {
        let Some(layer) = layer else { return Ok(()) };
        descriptor.check_request(&crate::Request::default().layer(layer))?;
        let is_cube = descriptor.kind.is_cube();
        if self.plane != Plane::Xy
            || self.mosaic.is_some()
            || self.oblique.is_some()
            || (self.index.is_some() && !is_cube)
        {
            return Err(Error::invalid("a layer is one straight xy slice", "Leave out --layer, or the other place"));
        }
        self.index = Some(f64::from(layer) * if is_cube { 6.0 } else { 1.0 } + self.index.unwrap_or(0.0));
        Ok(())
    }

    fn viewport(&self, header: &Header) -> Viewport {
        let [across, down, through] = self.plane.axes();
        let proportions = if self.true_proportions { picture::proportions(header) } else { PerAxis::splat(1.0) };
        let (cut, aspect) = match (self.oblique, self.mosaic) {
            _ if self.cross => (Cut::Cross, 1.0),
            (Some(degrees), _) => (Cut::Oblique { degrees, proportions }, 1.0),
            (_, Some(columns)) => (Cut::Mosaic { columns: columns as usize }, proportions[down] / proportions[across]),
            _ => (Cut::Straight, proportions[down] / proportions[across]),
        };
        let whole =
            Viewport::of_cut(header.size, self.plane, cut, self.index.unwrap_or((header.size[through] / 2) as f64));
        let (zooms, margin) = ([1.0, aspect].map(|stretch| stretch * f64::from(self.zoom)), f64::from(self.margin));
        let pixels = [0, 1].map(|side| ((whole.pixels[side] as f64 + 2.0 * margin) * zooms[side]).ceil() as usize);
        Viewport {
            corner: self.corner.unwrap_or(whole.corner.map(|start| start - margin)),
            step: self.step.unwrap_or(zooms.map(f64::recip)),
            pixels: self.pixels.unwrap_or(pixels),
            ..whole
        }
    }
}

impl Colours {
    fn over(&self, usual: Palette) -> Palette {
        Palette {
            map: self.map.unwrap_or(usual.map),
            range: self.range.unwrap_or(usual.range),
            is_log: self.log,
            ..usual
        }
    }
}

/// What both kinds of picture are made from.
struct Job<'a> {
    arguments: &'a Slice,
    backend: Backend,
    dataset: &'a Dataset,
    viewport: Viewport,
    shown: Shown,
    /// The first sampler's, and the second's.
    options: [TextureOptions; 2],
    /// Any texture but a plain volume, which is streamed instead.
    whole: Option<crate::Texture>,
}

impl Job<'_> {
    fn frame(&self) -> usize {
        self.arguments.input.frame.unwrap_or(0)
    }

    fn slices(&self) -> Result<(Vec<RgbaImage>, Palette)> {
        let read = |options| match &self.whole {
            Some(texture) => {
                let lookup = self.arguments.fetch.lookup(texture.descriptor())?;
                Ok((crate::Slice::of_texture(&texture.with_options(options)?, self.viewport, lookup)?, texture.notes()))
            }
            None => crate::Slice::read(&self.backend, self.dataset, self.frame(), options, self.viewport),
        };
        let ((slice, notes), panes) = (read(&self.options[0])?, self.arguments.view.panes());
        terminal::note_all(notes);
        let range = [Pane::Host, Pane::Texture].iter().find_map(|pane| pane.range(&slice, self.shown.channels()));
        let palette = self
            .arguments
            .colours
            .over(panes[0].palette(&slice, Palette::gray(self.shown, range.unwrap_or([0.0, 1.0]))));
        let paint = |pane: &Pane| match pane {
            Pane::Second => Ok(pane.paint(&read(&self.options[1])?.0, palette)),
            _ => Ok(pane.paint(&slice, palette)),
        };
        Ok((panes.iter().map(paint).collect::<Result<_>>()?, palette))
    }

    fn projections(&self, mode: RayMode) -> Result<(Vec<RgbaImage>, Palette)> {
        let volume = self.dataset.read_frame(self.frame())?;
        let texture =
            self.whole.clone().map_or_else(|| crate::Texture::new(&self.backend, &volume, &self.options[0]), Ok)?;
        terminal::note_all(texture.notes());
        let range = crate::Statistics::of(&volume, 0)?.physical.unwrap_or([0.0, 1.0]);
        let palette = self.arguments.colours.over(Palette::gray(self.shown, range));
        let opacity = self.arguments.opacity.unwrap_or(RayOptions::default().opacity);
        let rays = picture::ray_options(mode, opacity, palette, self.arguments.transfer.as_ref());
        let paint = |options| {
            let colours =
                picture::paint_projection(&texture.with_options(options)?.project(&self.viewport, &rays)?, palette);
            let mut image = RgbaImage::new(self.viewport.pixels[0] as u32, self.viewport.pixels[1] as u32);
            image.copy_from_slice(colours.as_flattened());
            Ok(image)
        };
        let samplers = &self.options[..if self.arguments.view == View::Samplers { 2 } else { 1 }];
        Ok((samplers.iter().map(paint).collect::<Result<_>>()?, palette))
    }
}

pub(super) fn run(mut arguments: Slice) -> anyhow::Result<()> {
    let subject = Subject::File(arguments.file.clone());
    let mut input = TextureInput::open(&subject, &arguments.input, &arguments.texture, &arguments.kind)?;
    let declares_more = input.dataset.texture.as_ref().is_some_and(|file| !file.is_plain_volume())
        || input.dataset.descriptor_options().is_some();
    input.is_volume =
        !arguments.kind.is_given() && !arguments.fetch.is_given() && (!declares_more || arguments.project.is_some());
    input.tell_notes();
    input.spare(&arguments.output)?;
    let (dataset, header, first) = (&input.dataset, input.dataset.header(), input.options.texture);
    terminal::note_all(findings::of_copy(&input.open.copy, dataset.host_header()).iter().map(|it| &it.message));
    let (backend, data) =
        with_backend(&arguments.texture.backend, || (!input.is_volume).then(|| input.read()).transpose())?;
    let whole = data.map(|data| crate::Texture::create(&backend, &data, &input.options)).transpose();
    let whole = whole.map_err(|error| dataset.blame(error))?;
    let descriptor = whole.as_ref().map(|texture| *texture.descriptor());
    if arguments.place.cross && !descriptor.is_some_and(|descriptor| descriptor.kind.is_cube()) {
        return Err(Error::invalid("only a cube unfolds as a cross", "Add --kind cube, or leave out --cross").into());
    }
    let channels = match &descriptor {
        Some(descriptor) => {
            arguments.place.show_layer(arguments.fetch.layer, descriptor)?;
            descriptor.result_channels(arguments.fetch.lookup(descriptor)?)
        }
        None => first.resolve(header).map_err(|error| dataset.blame(error))?.channels,
    };
    let shown = arguments.colours.show.unwrap_or(Shown::usual(header.channels));
    let viewport = arguments.place.viewport(header);
    let is_straight = viewport.cut == Cut::Straight && arguments.project.is_none() && whole.is_none();
    check_shown(shown, header.channels.max(channels), is_straight).map_err(|error| dataset.blame(error))?;
    let second = SecondSampler { filter: arguments.second_filter, address: arguments.second_address };
    if second != SecondSampler::default() && arguments.view != View::Samplers {
        return Err(Error::invalid("this view has no second sampler", "Add --view samplers").into());
    }
    if arguments.project.is_some() && matches!(arguments.view, View::Host | View::Difference) {
        terminal::tell("note", format!("rays go through the texture, so --view {} does not apply", arguments.view));
    }
    if arguments.project == Some(RayMode::Maximum) && arguments.transfer.is_some() {
        terminal::tell("note", "a maximum is drawn in the colour map, so --transfer does not apply");
    }
    let what = match (arguments.project, viewport.cut) {
        (Some(mode), _) => format!("a {mode} projection"),
        (None, Cut::Straight) => {
            straight_slice(&viewport, header, arguments.view).map_err(|error| dataset.blame(error))?
        }
        (None, Cut::Mosaic { .. }) => format!("{} as a mosaic", arguments.view),
        (None, Cut::Cross) => format!("{} as a cross", arguments.view),
        (None, _) => format!("{} on an oblique plane", arguments.view),
    };

    let mut options = [first, second.options(&first, header)];
    if descriptor.is_some_and(|descriptor| descriptor.packing.is_some()) {
        options[1].format = None;
    }
    let of_sampler = |sampler: &TextureOptions| match &whole {
        Some(texture) => {
            let mut options = *texture.options();
            options.texture = *sampler;
            let all = crate::Finding::of_texture(texture.data(), &options);
            all.into_iter().filter(|it| it.severity == crate::Severity::Mistake).collect()
        }
        None => findings::of_setup(&sampler.with_defaults(header)),
    };
    let mut notes: Vec<_> = options.iter().flat_map(of_sampler).map(|finding| finding.message).collect();
    let job = Job { arguments: &arguments, backend, dataset, viewport, shown, options, whole };
    let (pictures, palette) = arguments.project.map_or_else(|| job.slices(), |mode| job.projections(mode))?;
    notes.sort();
    notes.dedup();
    terminal::note_all(notes);
    picture::save_png(&picture::side_by_side(&pictures), &arguments.output, arguments.force)?;
    let range = palette.range.map(computed).join(" to ");
    Ok(terminal::print(format!("wrote {}: {what}, from {range}", arguments.output.display()))?)
}

/// Only a straight slice is sampled in passes. Any other picture is of one texture, which holds four channels.
fn check_shown(shown: Shown, channels: usize, is_straight: bool) -> Result<()> {
    match shown.channels().start {
        channel if channel >= channels => {
            let fix = format!("Channels count from 0, and the last is {}", channels - 1);
            Err(Error::invalid("there is no such channel to show", fix))
        }
        channel @ 4.. if !is_straight => Err(Error::invalid(
            "only a straight slice can show a channel beyond the first four",
            format!("Use --select {channel} in place of --show"),
        )),
        _ => Ok(()),
    }
}

/// Describes it, and refuses one that would show nothing.
fn straight_slice(viewport: &Viewport, header: &Header, view: View) -> Result<String> {
    let (through, index) = (viewport.plane.axes()[2], viewport.depth - 0.5);
    if !(0.0..header.size[through] as f64).contains(&viewport.depth) {
        let cause =
            format!("slice {index} is beyond the volume, whose {through} runs from 0 to {}", header.size[through] - 1);
        if !view.panes().contains(&Pane::Texture) {
            return Err(Error::invalid(cause, "Choose one within it, or use --view texture"));
        }
        terminal::tell("note", format!("{cause}, so only the texture has values there"));
    }
    Ok(format!("{view} at {through} index {}", rounded(index, 12)))
}

#[cfg(test)]
mod tests {
    use std::process::ExitCode;

    use crate::formats::Writer;
    use crate::{Size, Volume};

    #[test]
    fn a_channel_that_no_texture_holds_is_refused_rather_than_drawn_as_zeros() {
        let folder = tempfile::tempdir().unwrap();
        let [input, output] = ["six.nrrd", "out.png"].map(|name| folder.path().join(name));
        let volume = Volume::from_values(Size::new(2, 2, 2), 6, &(0..48).collect::<Vec<u8>>()).unwrap();
        Writer::for_path(&input).unwrap().write(&volume, &input, false).unwrap();
        let cases = [
            ("--show 5", 0),
            ("--show 6", 2),
            ("--show 3 --mosaic 2", 0),
            ("--show 4 --mosaic 2", 2),
            ("--show 5 --oblique 0,0,0", 2),
            ("--select 5 --mosaic 2", 0),
        ];
        for (options, status) in cases {
            let line = format!("texelscope slice --backend cpu --force {options} -o");
            let words = line.split(' ').map(Into::into).chain([&output, &input].map(Into::into));
            assert_eq!(crate::cli::run(words, None), ExitCode::from(status), "{options}");
        }
    }
}
