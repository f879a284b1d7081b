//! Rows of bare values, read as a printed part of the kernel's output.

use super::lines::{names, plain, refuse_broken, refuse_gaps, words_in_any_locale};
use super::printed::{Printed, Rounding};
use super::printout::PrintedLine;
use super::scan::Scan;
use super::search::Search;
use super::stated::Stated;
use super::{Diagnosis, Evidence, Observation, Question, Status, labels};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::texture::TextureData;
use crate::volume::{Size, TexelIndex};

/// In a larger output, a block is only compared where it is said to be.
const MOST_SEARCHED: usize = 1 << 25;

struct Row {
    line: usize,
    /// Counts the gaps and titles above it.
    slice: usize,
    values: Vec<Printed>,
}

pub(super) struct Rows {
    rows: Vec<Row>,
    /// The first value's place in the output's memory, if the lines give it.
    start: Option<usize>,
}

/// The index and the rest of a line such as `out[8] = 13`.
fn element(line: &str) -> Option<(usize, &str)> {
    let (index, rest) = line.split_once('[')?.1.split_once(']')?;
    Some((index.trim().parse().ok()?, rest.trim_start().strip_prefix('=')?))
}

/// One way to lay the values on an output.
#[derive(Clone, Copy, PartialEq)]
struct Layout {
    /// The output's size, if the rows give it.
    size: Option<Size>,
    channels: usize,
    shape: Size,
    /// Whether the values follow each other in memory, wherever the lines end.
    is_run: bool,
}

impl Rows {
    /// An error says why the lines are no block.
    pub fn parse(lines: &[String]) -> Result<Self> {
        let (mut rows, mut slice, mut start) = (Vec::<Row>::new(), 0, None);
        let refuse = |line: usize, cause: String| {
            Err(Error::invalid(format!("line {line}: {cause}"), "Print a block as rows of values, with nothing else"))
        };
        for (line, text) in (1..).zip(lines) {
            // What stands before a colon, as in `row 2: 1 2 3`, says where it is.
            let text = plain(text);
            let (index, text) = element(&text).map_or((None, &*text), |(index, values)| (Some(index), values));
            let text = text.rsplit_once(':').map_or(text, |(_, values)| values);
            let words = words_in_any_locale(text, 2)?;
            let (names, values) = (names(&words), words.iter().filter_map(|word| Printed::parse(&word.text)));
            let values: Vec<_> = values.collect();
            if values.is_empty() && labels::names_axes(&names, 2) {
                return refuse(line, "it is the heading of a table of fetches".into());
            } else if values.is_empty() || !names.is_empty() {
                if values.len() > names.len() + 1 {
                    refuse_broken(&words)?;
                    return refuse(line, format!("it has {:?} among its values", names[0]));
                }
                slice = rows.last().map_or(0, |row| row.slice + 1);
            } else if text.contains('=') {
                return refuse(line, "it has an equals sign".into());
            } else {
                refuse_gaps(text)?;
                start = if rows.is_empty() { index } else { start };
                if index != start.map(|start| start.saturating_add(rows.len())) {
                    return refuse(line, "its index does not follow that of the line before".into());
                }
                rows.push(Row { line, slice, values });
            }
        }
        let Some((last, others)) = rows.split_last() else {
            return Err(Error::invalid("no line is a row of bare values", "Print a block as rows of values"));
        };
        let width = rows[0].values.len();
        let odd =
            others.iter().find(|row| row.values.len() != width).or(Some(last).filter(|it| it.values.len() > width));
        if let Some(row) = odd {
            return refuse(row.line, format!("it has {} values, and the first row has {width}", row.values.len()));
        }
        let all = || rows.iter().flat_map(|row| &row.values);
        if all().all(Printed::is_whole) && all().any(|printed| printed.value != 0.0) {
            // They are from an output of integers, which a cast may have filled.
            rows.iter_mut().flat_map(|row| &mut row.values).for_each(|it| it.rounding = Some(Rounding::Whole(1.0)));
        }
        // A bare 0 beside fractions would otherwise match at any place where the values are small.
        let sharpened = Printed::sharpened(&rows.iter().map(|row| row.values.clone()).collect::<Vec<_>>());
        rows.iter_mut().zip(sharpened).for_each(|(row, values)| row.values = values);
        Ok(Self { rows, start })
    }

    /// Whether its shape alone suggests a block of a texture that has so many values in a row.
    pub fn is_likely(&self, row: usize) -> bool {
        let width = self.rows[0].values.len();
        (width == row || width >= 8 || width == 1) && self.rows.iter().all(|it| it.values.len() == width)
    }

    /// In samples. A gap after every row, or gaps at uneven steps, are not between slices.
    fn shape(&self, channels: usize) -> Size {
        let (rows, height) = (self.rows.len(), self.rows.iter().take_while(|row| row.slice == 0).count());
        let is_even =
            rows.is_multiple_of(height) && self.rows.iter().enumerate().all(|(i, row)| row.slice == i / height);
        let height = if is_even && height > 1 { height } else { rows };
        Size::new(self.rows[0].values.len() / channels, height, rows / height)
    }

    /// The likeliest first. `output` is the size under the question's grid.
    fn layouts(&self, output: Size, channels: usize, is_size_free: bool) -> Vec<Layout> {
        let (mut all, values) = (Vec::new(), self.rows.iter().map(|row| row.values.len()).sum::<usize>());
        let is_ragged = values != self.rows.len() * self.rows[0].values.len();
        for channels in [channels, 1] {
            let (shape, count) = (self.shape(channels), values / channels);
            if self.rows.iter().any(|row| !row.values.len().is_multiple_of(channels)) {
                continue;
            }
            let is_within = shape.x <= output.x && !is_ragged && self.start.is_none();
            let is_run = count == output.count() || shape.x == 1 || !is_within && (is_ragged || self.rows.len() == 1);
            let is_whole = is_size_free && !is_ragged && shape != output && (shape.z > 1) == (output.z > 1);
            let layouts = [
                (is_run && (shape.x != output.x || is_ragged), None, true),
                (is_within, None, false),
                (is_whole && (shape.y > 1) == (output.y > 1), Some(shape), false),
            ];
            for (_, size, is_run) in layouts.into_iter().filter(|(is_possible, ..)| *is_possible) {
                let layout = Layout { size, channels, shape, is_run };
                all.extend((!all.contains(&layout)).then_some(layout));
            }
        }
        all
    }

    /// Each sample's values and its index. `None` if the block does not fit there.
    fn laid(
        &self,
        layout: Layout,
        size: Size,
        first: TexelIndex,
    ) -> impl Iterator<Item = Option<(TexelIndex, &[Printed])>> {
        let shape = layout.shape;
        let samples = self.rows.iter().flat_map(move |row| row.values.chunks(layout.channels));
        samples.enumerate().map(move |(i, values)| {
            let within = shape.texel_at(i);
            let (x, y, z) = (first.x + within.x, first.y + within.y, first.z + within.z);
            let offset = match layout.is_run {
                true => (first.z * size.y + first.y) * size.x + first.x + i,
                // The rows of one unbroken block go on into the next slice.
                false if x < size.x && (y < size.y || shape.z == 1) => (z * size.y + y) * size.x + x,
                false => return None,
            };
            (offset < size.count()).then(|| (size.texel_at(offset), values))
        })
    }

    fn observations(&self, stated: &Stated, layout: Layout, first: TexelIndex) -> Option<Vec<Observation>> {
        let grid =
            stated.output.as_ref().filter(|grid| crate::Axis::ALL.iter().all(|&it| first[it] < grid.size[it]))?;
        let observe =
            |(index, got): (_, &[Printed])| Observation::at_index(index, grid.request(index), grid.slack, got.into());
        self.laid(layout, grid.size, first).map(|sample| sample.map(observe)).collect()
    }

    /// Where else in the output the stated set-up gives these values.
    fn locate(&self, search: &Search, layout: Layout) -> Result<Option<TexelIndex>> {
        let (Some(trial), Some(grid)) = (&search.as_stated, &search.stated.output) else { return Ok(None) };
        // The largest is the least likely to be a background.
        let largest =
            search.observations.iter().rev().max_by(|a, b| a.got[0].value.abs().total_cmp(&b.got[0].value.abs()));
        let Some((Some(within), anchor)) = largest.map(|it| (it.index, &it.got[0])) else { return Ok(None) };
        let readings: Vec<_> =
            super::reading::Reading::OF_OUTPUT[..3].iter().filter(|it| it.applies_to(&trial.setup)).collect();
        let is_anchor = |bits| readings.iter().any(|reading| reading.matches(&trial.setup, bits, anchor));
        let offset = |index: TexelIndex| (index.z * grid.size.y + index.y) * grid.size.x + index.x;
        let anchors = Scan::new(trial, grid)?.find(1 << 18, is_anchor);
        let mut firsts = anchors.into_iter().filter_map(|at| offset(at).checked_sub(offset(within)));
        let fits = |first: &usize| {
            readings.iter().any(|&&reading| {
                self.laid(layout, grid.size, grid.size.texel_at(*first)).all(|sample| {
                    sample.is_some_and(|(index, got)| {
                        super::sample::Sample::new(&trial.descriptor, grid.request(index), got.into(), grid.slack, 1.0)
                            .is_given_by(trial, reading)
                    })
                })
            })
        };
        Ok(firsts.find(fits).map(|first| grid.size.texel_at(first)))
    }

    /// The best of the ways in which they could lie in the output. `first` is the index of the first value, if known.
    pub fn diagnose(&self, host: &TextureData, question: &Question, first: Option<TexelIndex>) -> Result<Diagnosis> {
        let program = Stated::new(host, question)?;
        let usual = program.sampling(question, None)?;
        let output = usual.output.as_ref().map(|grid| grid.size).unwrap_or_default();
        let channels = usual.descriptor.result_channels(usual.lookups[0]);
        let (first, mut best) = (first.or(self.start.map(|start| output.texel_at(start))), None::<Diagnosis>);
        for layout in self.layouts(output, channels, question.grid == Grid::Same && first.is_none()) {
            let Ok(stated) = program.sampling(question, layout.size) else { continue };
            let Some(observations) = self.observations(&stated, layout, first.unwrap_or_default()) else { continue };
            let search = Search::new(&stated, question, &observations);
            let is_open = first.is_none() && layout.size.is_none() && observations.len() < output.count();
            let is_searched = is_open && output.count() <= MOST_SEARCHED && search.confirm().is_none();
            let mut diagnosis = match if is_searched { self.elsewhere(&search, layout)? } else { None } {
                Some(elsewhere) if elsewhere.evidence != Some(Evidence::Weak) => elsewhere,
                elsewhere => {
                    // Even a place that chance would find is likelier than a mistake that it might.
                    let here = search.answer(&search.find())?;
                    let is_sure = here.evidence == Some(Evidence::Strong) || search.is_all_zero();
                    elsewhere.filter(|_| !is_sure).unwrap_or(here)
                }
            };
            if is_open && diagnosis.status != Status::AsStated {
                diagnosis.notes.push("The block is taken to start at the output's first sample.".into());
            }
            self.describe(layout, &mut diagnosis);
            best = best.filter(|best| !is_better(&diagnosis, best)).or(Some(diagnosis));
            if best.as_ref().is_some_and(|best| best.status == Status::AsStated) {
                break;
            }
        }
        best.ok_or_else(|| {
            let cause = format!("a block of {} values does not fit there in an output of {output}", self.shape(1));
            Error::invalid(cause, "Give the output's size, and the index of the block's first value")
        })
    }

    fn elsewhere(&self, search: &Search, layout: Layout) -> Result<Option<Diagnosis>> {
        let found = self.locate(search, layout)?.and_then(|first| self.observations(search.stated, layout, first));
        let Some((observations, grid)) = found.zip(search.stated.output.as_ref()) else { return Ok(None) };
        let there = Search::new(search.stated, search.question, &observations);
        let Some(mut found) = there.confirm() else { return Ok(None) };
        // Every place that was tried was a chance to fit.
        let width = if layout.is_run { 1 } else { layout.shape.x };
        found.chance = (found.chance * ((grid.size.x + 1 - width) * grid.size.y * grid.size.z) as f64).min(1.0);
        let mut diagnosis = there.answer(&found)?;
        diagnosis
            .notes
            .push("The block was looked for in the whole output. If it is from elsewhere, give its place.".into());
        Ok(Some(diagnosis))
    }

    fn describe(&self, layout: Layout, diagnosis: &mut Diagnosis) {
        let mut start = 0;
        for row in &self.rows {
            let end = start + row.values.len() / layout.channels;
            diagnosis.lines.push(PrintedLine { number: row.line, text: String::new(), observations: start..end });
            start = end;
        }
    }
}

/// Whether `new` accounts for the values, and with less need of luck than `old`.
pub(super) fn is_better(new: &Diagnosis, old: &Diagnosis) -> bool {
    let is_luckier = new.chance.unwrap_or(1.0) >= old.chance.unwrap_or(1.0);
    match (new.status, old.status) {
        (Status::Unexplained, _) | (Status::Explained, Status::AsStated) => false,
        (Status::AsStated, Status::Unexplained) => true,
        (Status::AsStated, Status::Explained) => old.evidence != Some(Evidence::Strong) || new.evidence == old.evidence,
        _ => !is_luckier,
    }
}
