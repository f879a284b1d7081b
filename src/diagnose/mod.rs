//! Searches for the set-up behind the numbers that a user's kernel printed.

mod calls;
mod coordinates;
mod kind_mistakes;
mod lines;
mod mistakes;
mod observations;
mod printed;
mod reading;
mod reproduce;
mod search;
mod stated;
#[cfg(test)]
mod tests;
mod trial;
mod wording;

pub use coordinates::CoordinateMap;
pub use observations::{Observation, Transcript};
pub use reading::GotAs;

use crate::error::{Error, Result};
use crate::inspect::{Finding, Remedy};
use crate::named::named_enum;
use crate::texture::{CopyOptions, Descriptor, DescriptorOptions, Request, TextureData, TextureOptions};
use crate::volume::{Axis, Coordinate, PerAxis, Volume};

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
}

named_enum! {
    /// How a search ended.
    #[non_exhaustive]
    Status, "a status" {
        /// The stated set-up gives the values.
        AsStated = "as-stated",
        /// One or two mistakes give them.
        Explained = "explained",
        /// Nothing that was tried gives them.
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
    pub causes: Vec<Cause>,
    /// Where several causes fit, the coordinate that tells most of them apart. `None` if none that was tried does.
    pub next: Option<Coordinate>,
    /// The same fetch with its other arguments.
    pub next_request: Option<Request>,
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
    search::Search::new(&stated::Stated::new(host, question)?, question).run()
}
