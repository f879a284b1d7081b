//! Searches for the set-up behind the numbers that a user's kernel printed.

mod answer;
pub(crate) mod bench;
mod block;
mod calls;
mod columns;
mod coordinates;
mod evidence;
mod grid;
mod grid_slips;
mod kind_mistakes;
mod labels;
mod lines;
mod mistakes;
mod observations;
mod output;
mod printed;
mod printout;
mod reading;
mod reproduce;
mod sample;
mod scan;
mod search;
mod stated;
#[cfg(test)]
mod tests;
mod trial;
mod wording;

pub use columns::Column;
pub use coordinates::CoordinateMap;
pub use evidence::Evidence;
pub use observations::{Observation, Transcript};
pub use printout::{LineOptions, PrintedLine, ReadAs};
pub(crate) use printout::{Printout, kind_by_shape};
pub use reading::GotAs;

use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::inspect::{Finding, Remedy};
use crate::named::named_enum;
use crate::texture::{CopyOptions, Descriptor, DescriptorOptions, Request, TextureData, TextureKind, TextureOptions};
use crate::volume::{Axis, Coordinate, PerAxis, Size, Volume};

/// What a user believes that their program does, and what it printed.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// The copy that they meant.
    pub copy: CopyOptions,
    /// The texture that they meant.
    pub texture: TextureOptions,
    /// The rest of it, for other kinds than a plain volume. Its own `texture` is not read. A kind that it leaves open
    /// is taken from the calls that the observations name.
    pub descriptor: DescriptorOptions,
    /// Coordinates, and the values that were printed for them.
    pub observations: Vec<Observation>,
    /// How the values were printed. By default each way is tried.
    pub got_as: Option<GotAs>,
    /// The permutation that the host volume was opened with. Only [`Cause::reproduce`] needs it.
    pub permute: Option<PerAxis<Axis>>,
    /// The samples of the kernel's output, for an output or a printed block. By default the texture's own box.
    pub grid: Grid,
    /// The layer and the function, where an output or a printed line does not give them.
    pub like: Request,
}

named_enum! {
    /// How a search ended.
    #[non_exhaustive]
    Status, "a status" {
        /// The stated set-up gives the values.
        AsStated = "as-stated",
        /// One or two mistakes give them.
        Explained = "explained",
        /// Nothing that was tried gives them, or only what chance would.
        Unexplained = "unexplained",
    }
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnosis {
    /// How the search ended.
    pub status: Status,
    /// What gives exactly the printed values, simplest first. Near copies of a listed cause are left out.
    /// Under [`Evidence::Weak`] they are only leads, and the status is [`Status::Unexplained`].
    pub causes: Vec<Cause>,
    /// For the causes, or for the stated set-up if that fits. `None` if nothing does.
    pub evidence: Option<Evidence>,
    /// An estimate of how often unrelated values would fit something as simple.
    pub chance: Option<f64>,
    /// Where several causes fit, the coordinate that tells most of them apart. `None` if none that was tried does.
    pub next: Option<Coordinate>,
    /// The same fetch with its other arguments.
    pub next_request: Option<Request>,
    /// What was compared. Of a whole output, these are the samples that the search ran on.
    pub observations: Vec<Observation>,
    /// How printed lines were read, if there were any.
    pub read_as: Option<ReadAs>,
    /// Each of them that is not blank.
    pub lines: Vec<PrintedLine>,
    /// The size of the output that the observations are from, if they are from one.
    pub output_size: Option<Size>,
    /// What was assumed or allowed for.
    pub notes: Vec<String>,
    /// What the stated set-up returns for each observation. Empty if CUDA's runtime refuses it.
    pub expected: Vec<Vec<f64>>,
    /// The mistakes that the stated set-up has in itself, and any surprise in its kind or in a fetch's arguments.
    pub findings: Vec<Finding>,
    /// The stated texture, which says how its calls are spelled.
    pub(crate) descriptor: Descriptor,
}

/// One mistake, or two together, under which the printed values appear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// A name that never changes, such as "half-texel". Two mistakes are joined by "+".
    pub id: String,
    /// What the program really does.
    pub message: String,
    /// The change to the user's program.
    pub remedy: String,
    /// Options under which `texelscope sample` gives these results, after any of the user's own.
    pub reproduce: Vec<String>,
    /// The same as values.
    pub preview: Preview,
    /// The settings of the mended program.
    pub cure: Remedy,
    /// What the program would print at [`Diagnosis::next`].
    pub at_next: Vec<f64>,
}

/// The settings under which a cause's results appear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Preview {
    /// A transposition of the host volume that was given, for [`Volume::permuted`]. It comes before the copy.
    pub permute: Option<PerAxis<Axis>>,
    /// The copy.
    pub copy: CopyOptions,
    /// The texture.
    pub texture: TextureOptions,
    /// That and the rest of it.
    pub descriptor: DescriptorOptions,
    /// What happens to a coordinate on its way to the fetch.
    pub coordinates: CoordinateMap,
    /// Each observation's coordinate after that.
    pub at: Vec<Coordinate>,
    /// The same with each fetch's other arguments.
    pub requests: Vec<Request>,
    /// How the result is printed, if not as its own type.
    pub got_as: Option<GotAs>,
}

/// Finds the simplest set-ups that give exactly the observed values, to the digits printed.
///
/// `host` is the volume before `question.copy`. Only the texels that a fetch touches are read.
///
/// ```
/// use texelscope::{Coordinate, Observation, Question, Size, Volume, diagnose};
///
/// let host = Volume::from_values(Size::new(4, 1, 1), 1, &[1.0f32, 4.0, 9.0, 16.0])?;
/// let mut question = Question::default();
/// question.observations.push(Observation::new(Coordinate::new(2.5, 0.5, 0.5), "6.50000")?);
/// assert_eq!(diagnose(&host, &question)?.causes[0].id, "half-texel");
/// # Ok::<(), texelscope::Error>(())
/// ```
pub fn diagnose(host: &Volume, question: &Question) -> Result<Diagnosis> {
    diagnose_texture(&host.clone().into(), question)
}

/// The same for data that may have levels or blocks, or declare its kind.
pub fn diagnose_texture(host: &TextureData, question: &Question) -> Result<Diagnosis> {
    if question.observations.is_empty() {
        return Err(Error::invalid("there is nothing to explain", "Give a coordinate and the value printed for it"));
    }
    let stated = stated::Stated::new(host, question)?;
    let search = search::Search::new(&stated, question, &question.observations);
    search.answer(&search.find())
}

/// The same for the lines that a kernel printed: fetches, as for [`Transcript::parse`], or rows of its output.
pub fn diagnose_printed(
    host: &TextureData,
    question: &Question,
    text: &str,
    options: &LineOptions,
) -> Result<Diagnosis> {
    let (mut question, header) = (question.clone(), host.header());
    let own = question.descriptor.storage.and_then(crate::texture::TextureStorage::only_kind);
    let stated = question.descriptor.kind.or(own).or(host.declared_kind);
    let kinds = stated.map_or(vec![TextureKind::ThreeD, kind_by_shape(header)], |kind| vec![kind]);
    let printout = Printout::parse(text, &kinds, &question.like, header.channels.next_power_of_two(), options)?;
    question.descriptor.kind = question.descriptor.kind.or(printout.fetches().map(|(kind, _)| kind));
    printout.diagnose(host, &question, stated.or(Some(kind_by_shape(header))))
}

/// The same for everything that a kernel wrote: one fetch for each sample of `question.grid`, which by default spans
/// the texture at the output's size. A cause gives every sample, to within the kernel's rounding of coordinates and
/// the output's type. The question's observations are not used.
pub fn diagnose_output(host: &TextureData, question: &Question, output: &Volume) -> Result<Diagnosis> {
    output::diagnose(host, &Question { observations: Vec::new(), ..question.clone() }, output)
}
