//! `texelscope code`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{self, Input};
use super::fetches::{FetchArguments, Fetches, Parts};
use super::subject::Subject;
use super::terminal;
use super::texture_input::TextureInput;
use crate::error::{Error, Result};
use crate::inspect::findings;
use crate::options::KindArguments;
use crate::{
    Backend, Coordinate, DUMP_HEADER, Descriptor, Language, Lookup, OpenOptions, Request, Severity, Size, Texture,
    TextureKind, TextureStorage, Volume,
};

#[derive(Args)]
pub(super) struct Code {
    /// The volume [default: a small ramp]
    file: Option<PathBuf>,
    /// A program in one of three languages, or the C++ header that saves your own texture
    #[arg(long = "for", value_name = "WHAT", value_parser = ["cuda", "cupy", "rust", "dump-header"])]
    target: String,
    /// Where the program fetches: a coordinate, a cube's direction, or tex1Dfetch's index [default: near the middle]
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = Parts::parse, allow_hyphen_values = true)]
    at: Option<Parts>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    texture: arguments::TextureArguments,
    #[command(flatten)]
    kind: KindArguments,
    #[command(flatten)]
    fetch: FetchArguments,
}

pub(super) fn run(arguments: Code) -> anyhow::Result<()> {
    if arguments.target == "dump-header" {
        return Ok(terminal::print(DUMP_HEADER.trim_end())?);
    }
    let (language, fetch): (Language, _) = (arguments.target.parse()?, &arguments.fetch);
    let fetches = arguments.at.as_ref().map(|at| Fetches::at(std::slice::from_ref(at))).transpose()?;
    let (subject, title) = match &arguments.file {
        Some(file) => (Subject::File(file.clone()), file.file_name().unwrap_or(file.as_os_str()).to_string_lossy()),
        None if has_no_input_options(&arguments) => {
            (Subject::Made(ramp(&arguments, fetches.as_ref())?), "a ramp".into())
        }
        None => return Err(Error::invalid("the input options have no file to apply to", "Name a FILE").into()),
    };
    let mut input = TextureInput::open(&subject, &arguments.input, &arguments.texture, &arguments.kind)?;
    match &fetches {
        Some(fetches) => input.choose_kind(fetch, fetches)?,
        None if input.stated_kind().is_none_or(|kind| kind == TextureKind::ThreeD) => {
            let width = usual_width(fetch, input.dataset.header().size).filter(|_| input.stated_kind().is_none());
            input.choose_kind(fetch, &Fetches::of_points(width.unwrap_or(3), Vec::new()))?;
        }
        None => {}
    }
    input.tell_notes();
    let dataset = &input.dataset;
    terminal::note_all(findings::of_copy(&input.open.copy, dataset.host_header()).iter().map(|it| &it.message));
    // The program checks a card against the model, so writing it needs no card.
    let texture = Texture::create(&Backend::cpu(), &input.read()?, &input.options).map_err(|it| dataset.blame(it))?;
    terminal::note_all(texture.notes());
    let descriptor = texture.descriptor();
    let request = match &fetches {
        Some(fetches) => fetches.requests(fetch, descriptor)?[0],
        None => near_middle(descriptor, fetch.like(descriptor.kind, Some(descriptor.storage))?),
    };
    let program = texture.program_for(&request, language, &title)?;
    let findings = texture.probe_request(&request)?.findings;
    let mistakes = findings.iter().filter(|finding| finding.severity == Severity::Mistake);
    terminal::note_all(mistakes.map(|finding| format!("{} {}", finding.message, finding.fix)));
    Ok(terminal::print(program.trim_end())?)
}

fn has_no_input_options(arguments: &Code) -> bool {
    let mut options = arguments.input.options();
    options.copy.pitch.take_if(|_| arguments.kind.storage == Some(TextureStorage::Pitched));
    options == OpenOptions::default()
}

/// How many coordinates the other arguments imply, if they imply any.
fn usual_width(fetch: &FetchArguments, size: Size) -> Option<usize> {
    fetch.width().or(fetch.layer.map(|_| if size.y > 1 { 2 } else { 1 }))
}

/// Of a shape that suits the kind. Every texel differs, and every texel type holds them all.
fn ramp(arguments: &Code, fetches: Option<&Fetches>) -> Result<Volume> {
    let (kind, is_layered) = (arguments.kind.kind, arguments.fetch.layer.is_some());
    let kind = kind.or(arguments.kind.storage.and_then(TextureStorage::only_kind));
    let width = kind.map(TextureKind::coordinates).or(fetches.map(Fetches::width)).or(arguments.fetch.width());
    let size = match (kind, width, kind.map_or(is_layered, TextureKind::is_layered)) {
        (Some(kind), _, is_layered) if kind.is_cube() => Size::new(2, 2, if is_layered { 12 } else { 6 }),
        (_, Some(1), is_layered) => Size::new(8, 1, if is_layered { 3 } else { 1 }),
        (_, Some(2), false) => Size::new(4, 3, 1),
        _ => Size::new(4, 3, 2),
    };
    // A pitch that is longer than the row is also the host's, so the ramp's rows are that long.
    let row = arguments.input.options().copy.pitch.map_or(size.x, |pitch| (pitch / 4).clamp(size.x, 1 << 20));
    let size = Size::new(row, size.y, size.z);
    Volume::from_values(size, 1, &(1..=size.count()).map(|value| value as f32).collect::<Vec<_>>())
}

/// Off the texels' centres and edges, so that the linear filter has something to blend.
fn near_middle(descriptor: &Descriptor, mut like: Request) -> Request {
    like.at = Coordinate::from_fn(|axis| match descriptor.size[axis] {
        _ if descriptor.kind.is_cube() => Coordinate::new(1.0, 0.25, -0.125)[axis],
        1 => 0.5,
        length => ((length / 2) as f32 + 0.25) / if descriptor.is_normalized() { length as f32 } else { 1.0 },
    });
    if let Lookup::Index(index) = &mut like.lookup {
        *index = (descriptor.size.x / 2) as i32;
    }
    like
}
