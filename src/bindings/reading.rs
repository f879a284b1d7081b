//! Opens a file of any format for xarray, which then reads boxes of it.

use std::path::Path;
use std::sync::Arc;

use super::described::{Described, DescribedVariable, Value, listed};
use super::options;
use super::resampling::Part;
use crate::dataset::Variables;
use crate::formats::Layout;
use crate::formats::cf::{Collection, Content, Kind, Variable, has_lines};
use crate::resample::has_shared_dimensions;
use crate::volume::{Axis, Block, DataType, Header, Source, slabs};
use crate::{Dataset, Progress, Result};

pub struct Reader {
    pub described: Described,
    /// For each variable that has roles.
    sources: Vec<Option<Arc<dyn Source>>>,
    file: Option<Variables>,
}

impl Reader {
    pub fn open(path: &Path, words: &[String]) -> Result<Self> {
        let open = options::parse(words)?.0.options();
        // Whatever keeps the file from opening is better said by opening it as a volume.
        let file = Variables::open(path).ok().flatten();
        let has = |file: &Variables| open.variable.as_ref().is_none_or(|name| file.catalogue.get(name).is_some());
        match file.filter(|file| open.leaves_as_it_is() && has_shared_dimensions(&file.catalogue) && has(file)) {
            Some(file) => Self::of_variables(file, open.variable.as_deref()),
            None => Ok(Self::of_volume(&Dataset::open(path, &open)?)),
        }
    }

    fn of_volume(dataset: &Dataset) -> Self {
        let header = dataset.header();
        let mut described = Described::of_collection(&Collection::of_volume(header, Kind::NetCdf4));
        let mut sources = vec![None; described.variables.len() - 1];
        sources.push(Some(dataset.source()));
        let volume = described.variables.last_mut().expect("the volume comes last");
        let is_there = |axis: Axis| !(header.geometry.axes[axis].is_absent && header.size[axis] == 1);
        let has_time = header.frames > 1 || header.time.coordinates.is_some();
        let present = [has_time, is_there(Axis::Z), is_there(Axis::Y), true, header.channels > 1];
        volume.roles = Some("tzyxc".chars().zip(present).filter_map(|(role, is)| is.then_some(role)).collect());
        volume.attributes.extend(turned_axes(header));
        (described.volume, described.notes) = (Some(volume.name.clone()), dataset.notes().to_vec());
        Self { described, sources, file: None }
    }

    fn of_variables(file: Variables, chosen: Option<&str>) -> Result<Self> {
        let catalogue = &file.catalogue;
        let (mut described, mut sources) = (Described::default(), Vec::new());
        described.attributes = catalogue.groups.first().map(|(_, root)| listed(root)).unwrap_or_default();
        described.notes = catalogue.notes.clone();
        let chosen = chosen.and_then(|name| catalogue.get(name));
        described.volume = chosen.map(|own| own.name.clone());
        let data = catalogue.candidates();
        for variable in
            chosen.map_or_else(|| catalogue.variables.iter().collect(), |own| catalogue.with_helpers(&[own]))
        {
            let mut own = DescribedVariable {
                name: variable.name.clone(),
                dims: variable.keys(),
                shape: variable.shape(),
                attributes: listed(&variable.attributes),
                ..DescribedVariable::default()
            };
            let mut source = None;
            match &variable.content {
                Content::Other(kind) => {
                    described.notes.push(format!("{} is left out: it holds {kind}", variable.name));
                    continue;
                }
                Content::Texts(read) => own.texts = Some(file.read(|_| read())?),
                Content::Letters(read) => own.texts = Some(words_of(&file.read(|_| read())?, &mut own)),
                Content::Numbers(..) if variable.count() == 0 => own.numbers = Some(Vec::new()),
                Content::Numbers(..) => {
                    let is_data = data.iter().any(|other| other.name == variable.name);
                    source = Some(open_numbers(&file, variable, is_data, &mut own, &mut described.notes)?);
                }
            }
            described.variables.push(own);
            sources.push(source);
        }
        Ok(Self { described, sources, file: Some(file) })
    }

    /// Fills `out` with a box of each of these frames, with all its channels.
    pub fn read(
        &self,
        variable: usize,
        frames: &[usize],
        part: Part,
        mut out: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let (source, block) = (self.sources[variable].as_ref().expect("it has roles"), part.block());
        let header = source.header();
        assert!(Axis::ALL.iter().all(|&axis| block[axis].end <= header.size[axis]));
        let slice_bytes = block.x.len() * block.y.len() * header.texel_bytes();
        for &frame in frames {
            assert!(frame < header.frames);
            for slab in slabs(block.z.clone(), slice_bytes / 8) {
                let now;
                (now, out) = std::mem::take(&mut out).split_at_mut(slab.len() * slice_bytes);
                progress.check()?;
                source.read_block(frame, &Block { z: slab, ..block.clone() }, now)?;
            }
        }
        source.finish()?;
        self.file.as_ref().map_or(Ok(()), Variables::check_unchanged)
    }
}

/// Data is opened as the commands open it, with one fill for every way that the file marks what is missing.
fn open_numbers(
    file: &Variables,
    variable: &Variable,
    is_data: bool,
    described: &mut DescribedVariable,
    notes: &mut Vec<String>,
) -> Result<Arc<dyn Source>> {
    let source = file.source(|catalogue| match is_data {
        true => catalogue.open_as(variable, Layout::in_order(&variable.shape()), notes),
        false => variable.open_plain(),
    })?;
    let Header { dtype, scale, offset, fill, .. } = *source.header();
    let rank = variable.rank();
    described.roles = Some("t".repeat(rank.saturating_sub(3)) + &"zyx"[3 - rank.min(3)..]);
    (described.dtype, described.packing) = (Some(dtype.name().into()), is_data.then_some((scale, offset, fill)));
    Ok(source)
}

/// NetCDF's letters spell words along their last dimension.
fn words_of(letters: &[u8], variable: &mut DescribedVariable) -> Vec<String> {
    variable.dims.pop();
    let words = letters.chunks(variable.shape.pop().unwrap_or(1).max(1));
    words.map(|word| String::from_utf8_lossy(word).trim_end_matches('\0').to_owned()).collect()
}

/// Coordinates cannot say where an oblique volume lies. This takes (x, y, z, 1) of an index to the world, row by row.
fn turned_axes(header: &Header) -> Option<(String, Value)> {
    let geometry = &header.geometry;
    let (directions, origin) =
        (geometry.directions.filter(|_| !has_lines(header))?, geometry.origin.unwrap_or_default());
    let row = |world: Axis| {
        let [x, y, z] = Axis::ALL.map(|axis| directions[axis][world] * geometry.axes[axis].mean_spacing());
        [x, y, z, origin[world]]
    };
    let bytes = bytemuck::cast_slice(&Axis::ALL.map(row)).to_vec();
    Some(("oblique_affine".into(), Value::Numbers(DataType::F64.name().into(), bytes)))
}
