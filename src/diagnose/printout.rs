//! What a kernel printed: fetches or a block of its output, and how each line was read.

use std::ops::Range;

use super::block::{Rows, is_better};
use super::calls::Call;
use super::{Column, Diagnosis, Evidence, Observation, Question, Status, Transcript, columns, diagnose_texture, lines};
use crate::error::{Error, Result};
use crate::named::named_enum;
use crate::texture::{Lookup, Request, TextureData, TextureKind, coordinate_units};
use crate::volume::{Axis, Header, TexelIndex};

named_enum! {
    /// What printed lines hold.
    #[non_exhaustive]
    ReadAs, "a way to read lines" {
        /// Each has a fetch's arguments and its result.
        Fetches = "fetches",
        /// Each is a row of values from the kernel's output.
        Block = "block",
    }
}

/// Corrects how printed lines are read.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LineOptions {
    /// By default, rows of bare numbers are read in whichever way accounts for them better.
    pub read_as: Option<ReadAs>,
    /// What each number in a line of a fetch is. By default its label, its brackets or its place says.
    pub columns: Vec<Column>,
    /// The index in the output of a block's first value. By default it is looked for, or else is the first sample.
    pub block_at: Option<TexelIndex>,
    /// The numbers, from 1, of lines to pass over.
    pub leave_out: Vec<usize>,
}

/// How one line was read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PrintedLine {
    /// From 1.
    pub number: usize,
    /// The line itself.
    pub text: String,
    /// Those of [`Diagnosis::observations`] that it holds. With none, it was passed over.
    pub observations: Range<usize>,
}

/// Lines that have been read in each way that they allow.
pub(crate) struct Printout {
    lines: Vec<String>,
    /// The kind, the observations, and the line of each.
    fetches: Result<(TextureKind, Vec<Observation>, Vec<usize>)>,
    rows: Option<Rows>,
    block_at: Option<TexelIndex>,
    /// Whether the user has said that it is one.
    is_block: bool,
}

/// The kind that a file has if it is no volume.
pub(crate) fn kind_by_shape(header: &Header) -> TextureKind {
    match header.size.to_array() {
        [_, 1, 1] => TextureKind::OneD,
        [_, _, 1] => TextureKind::TwoD,
        _ => TextureKind::ThreeD,
    }
}

impl Printout {
    /// A line that names no function is from the first of `kinds` that leaves it no more values than `channels`.
    pub fn parse(
        text: &str,
        kinds: &[TextureKind],
        like: &Request,
        channels: usize,
        options: &LineOptions,
    ) -> Result<Self> {
        let lines = lines::split(text);
        if let Some(number) = options.leave_out.iter().find(|number| !(1..=lines.len()).contains(number)) {
            return Err(Error::invalid(format!("there is no line {number} to leave out"), "Count lines from 1"));
        }
        let mut kept = lines.clone();
        options.leave_out.iter().for_each(|number| kept[number - 1].clear());
        let is_block = options.read_as == Some(ReadAs::Block) || options.block_at.is_some();
        let are_fetches = options.read_as == Some(ReadAs::Fetches) || !options.columns.is_empty();
        if is_block && are_fetches {
            return Err(Error::invalid(
                "columns are for fetches, and a place is for a block",
                "Ask for one of the two",
            ));
        }
        let rows = match Rows::parse(&kept) {
            Err(error) if is_block => return Err(error),
            rows => rows.ok().filter(|_| !are_fetches),
        };
        if !options.columns.is_empty() {
            columns::kind(&options.columns, TextureKind::ThreeD)?;
        }
        let read = |&kind: &TextureKind| {
            let like = Request { layer: like.layer.filter(|_| kind.is_layered() || kinds.len() == 1), ..*like };
            let (transcript, numbers) = Transcript::of_lines(&kept, Call { kind, like }, &options.columns)?;
            Ok((transcript.observations[0].kind.unwrap_or(kind), transcript.observations, numbers))
        };
        let mut readings: Vec<Result<_>> = kinds.iter().filter(|_| !is_block).map(read).collect();
        let suits = |(_, all, _): &(_, Vec<Observation>, _)| {
            all[0].got.len() <= channels || matches!(all[0].lookup, Lookup::Gather(_))
        };
        let chosen = readings.iter().position(|it| it.as_ref().is_ok_and(suits));
        let fetches = match chosen.or(readings.iter().position(Result::is_ok)).unwrap_or(0) {
            _ if readings.is_empty() => Err(Error::invalid("no line is read as a fetch", "Read the lines as fetches")),
            chosen => readings.swap_remove(chosen),
        };
        match (fetches, &rows) {
            (Err(error), None) => Err(error),
            (fetches, _) => Ok(Self { lines, fetches, rows, block_at: options.block_at, is_block }),
        }
    }

    /// The kind and the observations, if the lines can be fetches.
    pub fn fetches(&self) -> Option<(TextureKind, &[Observation])> {
        self.fetches.as_ref().ok().map(|(kind, observations, _)| (*kind, &observations[..]))
    }

    /// The question's own observations come before those of the lines. `block_kind` stands in for its kind in a block.
    pub fn diagnose(
        self,
        host: &TextureData,
        question: &Question,
        block_kind: Option<TextureKind>,
    ) -> Result<Diagnosis> {
        let by_fetches = self.fetches.and_then(|(_, observations, numbers)| {
            let (mut question, own) = (question.clone(), question.observations.len());
            question.observations.extend(observations);
            let line = |(i, number)| PrintedLine { number, text: String::new(), observations: i..i + 1 };
            let lines = (own..).zip(numbers).map(line).collect();
            Ok(Diagnosis { lines, read_as: Some(ReadAs::Fetches), ..diagnose_texture(host, &question)? })
        });
        let is_sure = by_fetches.as_ref().is_ok_and(|it| it.evidence == Some(Evidence::Strong) && !is_all_zero(it));
        let mut diagnosis = match self.rows.filter(|_| !is_sure && question.observations.is_empty()) {
            None => by_fetches?,
            Some(rows) => {
                let mut question = question.clone();
                question.descriptor.kind = block_kind.or(question.descriptor.kind);
                let by_block = rows.diagnose(host, &question, self.block_at);
                let by_block = by_block.map(|it| Diagnosis { read_as: Some(ReadAs::Block), ..it });
                let is_likely = rows.is_likely(host.header().size.x * host.header().channels);
                choose(by_fetches, by_block, is_likely || self.is_block)?
            }
        };
        // Headings and other text are listed too, as lines that hold nothing.
        let mut read = std::mem::take(&mut diagnosis.lines).into_iter().peekable();
        for (number, text) in (1..).zip(self.lines).filter(|(_, text)| !text.trim().is_empty()) {
            let observations = read.next_if(|line| line.number == number).map_or(0..0, |line| line.observations);
            diagnosis.lines.push(PrintedLine { number, text, observations });
        }
        Ok(diagnosis)
    }
}

/// Rows of zeros are a block, and not one fetch at the origin again and again.
fn is_all_zero(diagnosis: &Diagnosis) -> bool {
    diagnosis.observations.iter().all(|it| it.at == Default::default() && it.got.iter().all(|got| got.value == 0.0))
}

fn choose(fetches: Result<Diagnosis>, block: Result<Diagnosis>, is_likely_block: bool) -> Result<Diagnosis> {
    let (mut fetches, block) = match (fetches, block) {
        (Ok(fetches), Ok(block)) => (fetches, block),
        (Ok(fetches), Err(_)) => return Ok(fetches),
        (Err(_), block) if is_likely_block => return block,
        (Err(error), block) => return block.ok().filter(|it| it.status != Status::Unexplained).ok_or(error),
    };
    let units = coordinate_units(fetches.descriptor.is_normalized(), fetches.descriptor.size);
    let is_near = |it: &&Observation| {
        let is_near_on = |axis| {
            (-1.0..=fetches.descriptor.size[axis] as f64 + 1.0).contains(&(f64::from(it.at[axis]) * units[axis]))
        };
        Axis::ALL.into_iter().all(is_near_on)
    };
    let are_astray = 2 * fetches.observations.iter().filter(is_near).count() < fetches.observations.len();
    if block.status == Status::AsStated
        && block.evidence == Some(Evidence::Weak)
        && !are_astray
        && !is_all_zero(&fetches)
    {
        // Either reading may be luck, so neither clears the kernel and neither blames it.
        if fetches.status == Status::Explained {
            (fetches.status, fetches.evidence, fetches.chance) = (Status::Unexplained, block.evidence, block.chance);
        }
        fetches.notes.push("The lines could also be a block of the output, which the set-up as stated gives.".into());
        return Ok(fetches);
    }
    let is_undecided = fetches.status == Status::Unexplained && block.status == Status::Unexplained;
    let is_block =
        is_better(&block, &fetches) || is_all_zero(&fetches) || (is_undecided && are_astray && is_likely_block);
    let (mut chosen, other) = if is_block { (block, "fetches") } else { (fetches, "a block of the output") };
    if chosen.evidence != Some(Evidence::Strong) {
        chosen.notes.push(format!("The lines could also be {other}, which accounts for them no better."));
    }
    Ok(chosen)
}
