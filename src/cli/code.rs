//! `texelscope code`.

use std::path::PathBuf;

use clap::Args;

use super::arguments::{self, Input};
use super::opening::open;
use super::terminal;
use crate::error::Error;
use crate::present::parse;
use crate::{
    Backend, Coordinate, DUMP_HEADER, Dataset, Language, OpenOptions, Sampler, Severity, Size, Texture, Volume,
};

#[derive(Args)]
pub(super) struct Code {
    /// The volume [default: a small ramp]
    file: Option<PathBuf>,
    /// A program in one of three languages, or the C++ header that saves your own texture
    #[arg(long = "for", value_name = "WHAT", value_parser = ["cuda", "cupy", "rust", "dump-header"])]
    target: String,
    /// Where the program fetches [default: near the middle]
    #[arg(long, value_name = "X,Y,Z", value_parser = parse::coordinate, allow_hyphen_values = true)]
    at: Option<Coordinate>,
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    texture: arguments::TextureArguments,
}

pub(super) fn run(arguments: Code) -> anyhow::Result<()> {
    if arguments.target == "dump-header" {
        return Ok(terminal::print(DUMP_HEADER.trim_end())?);
    }
    let language: Language = arguments.target.parse()?;
    let (dataset, title) = match &arguments.file {
        Some(file) => (open(file, &arguments.input)?, file.file_name().unwrap_or(file.as_os_str()).to_string_lossy()),
        None if arguments.input.options() == OpenOptions::default() => (ramp()?, "a ramp".into()),
        None => return Err(Error::invalid("the input options have no file to apply to", "Name a FILE").into()),
    };
    let options = arguments.texture.over(dataset.texture_options());
    options.resolve(dataset.header()).map_err(|error| dataset.blame(error))?;
    let volume = dataset.read_frame(arguments.input.frame.unwrap_or(0))?;
    // The program checks a card against the model, so writing it needs no card.
    let texture = Texture::new(&Backend::cpu(), &volume, &options).map_err(|error| dataset.blame(error))?;
    terminal::note_all(texture.notes());
    let at = arguments.at.unwrap_or_else(|| near_middle(volume.header().size, &texture.setup().sampler));
    let findings = texture.probe(at)?.findings;
    let mistakes = findings.iter().filter(|finding| finding.severity == Severity::Mistake);
    terminal::note_all(mistakes.map(|finding| format!("{} {}", finding.message, finding.fix)));
    Ok(terminal::print(texture.program(at, language, &title).trim_end())?)
}

/// Every texel differs, and every texel type holds them all.
fn ramp() -> crate::error::Result<Dataset> {
    let values: Vec<f32> = (1..=24u8).map(f32::from).collect();
    Volume::from_values(Size::new(4, 3, 2), 1, &values).map(Dataset::from)
}

/// Off the texels' centres and edges, so that the linear filter has something to blend.
fn near_middle(size: Size, sampler: &Sampler) -> Coordinate {
    Coordinate::from_fn(|axis| match size[axis] {
        1 => 0.5,
        length => ((length / 2) as f32 + 0.25) / sampler.units(size)[axis] as f32,
    })
}
