//! Finds the volumes in a file that has no OME metadata.

use serde_json::Value;

use super::directory::{Directory, TiffFile, tag};
use super::page::{Page, Shape};
use super::stack::{Plane, Series};
use super::{imagej, imagej_records};
use crate::array::{Layout, Role};
use crate::error::{Error, Result};
use crate::setting::{AXES, VARIABLE};
use crate::volume::{Axis, DataType, Geometry};
use crate::{Hints, choose_variable};

/// Pages that make one volume.
struct Group<'a> {
    first: Directory<'a>,
    planes: Vec<Plane>,
    array: Option<ShapedArray>,
    /// The no-data values that the pages after the first give.
    later_fills: Vec<f64>,
}

/// What tifffile records of an array: the dimensions that its pages run through, with a letter for each.
struct ShapedArray {
    dimensions: Vec<(char, usize)>,
    pages: usize,
    is_truncated: bool,
}

impl ShapedArray {
    fn parse(description: &str, page: Shape) -> Option<Self> {
        let json: Value = match description.strip_prefix("shape=(") {
            Some(old) => serde_json::from_str(&format!("{{\"shape\":[{}]}}", old.trim_end_matches([')', ',']))),
            None => serde_json::from_str(description),
        }
        .ok()?;
        let lengths = json["shape"].as_array()?.iter().map(|length| length.as_u64().map(|length| length as usize));
        let mut lengths: Vec<usize> = lengths.collect::<Option<_>>()?;
        let letters = json["axes"].as_str().filter(|axes| axes.len() == lengths.len()).unwrap_or_default();
        let mut in_page = 1usize;
        while in_page != (page.width * page.height).checked_mul(page.samples)? {
            in_page = in_page.checked_mul(lengths.pop()?)?;
        }
        let pages = lengths.iter().try_fold(1usize, |pages, &length| pages.checked_mul(length))?;
        let letters = letters.chars().map(|letter| letter.to_ascii_uppercase()).chain(std::iter::repeat('Q'));
        let dimensions = letters.zip(lengths).filter(|&(_, length)| length > 1).collect();
        // Pages that were appended one by one each describe only themselves, and make a plain stack.
        (pages > 1).then_some(Self { dimensions, pages, is_truncated: json["truncated"] == true })
    }

    fn layout(&self, notes: &mut Vec<String>) -> Result<Layout> {
        const NAMED: [(char, Role); 3] = [('T', Role::Frame), ('Z', Role::Z), ('C', Role::Channel)];
        let mut roles = Vec::new();
        for (letter, _) in &self.dimensions {
            roles.push(NAMED.into_iter().find(|named| named.0 == *letter && !roles.contains(&Some(*named))));
        }
        let unnamed = roles.iter().filter(|role| role.is_none()).count();
        let free = [NAMED[1], NAMED[0], NAMED[2]].into_iter().filter(|named| !roles.contains(&Some(*named)));
        let free: Vec<_> = free.take(unnamed).collect();
        let mut guesses = NAMED.into_iter().filter(|named| free.contains(named));
        let lengths: Vec<usize> = self.dimensions.iter().map(|&(_, length)| length).collect();
        let Some(roles) = roles.iter().map(|role| role.or_else(|| guesses.next())).collect::<Option<Vec<_>>>() else {
            return Err(Error::unsupported(format!("a TIFF of {lengths:?} pages"), "Save at most 5 dimensions"));
        };
        if unnamed > 0 && roles.len() > 1 {
            let letters: String = roles.iter().map(|(letter, _)| letter.to_ascii_lowercase()).collect();
            notes.push(format!("{lengths:?} pages are taken as {letters}yx; {AXES} says otherwise"));
        }
        Ok(Layout(roles.iter().map(|&(_, role)| role).zip(lengths).collect()))
    }
}

impl Group<'_> {
    fn shape(&self) -> Shape {
        self.planes[0].page.shape
    }

    fn takes(&self, page: &Page) -> bool {
        let has_room = |array: &ShapedArray| !array.is_truncated && self.planes.len() < array.pages;
        self.shape() == page.shape && self.array.as_ref().is_none_or(has_room)
    }
}

fn groups<'a>(file: &'a TiffFile, notes: &mut Vec<String>) -> Result<Vec<Group<'a>>> {
    let mut main = Vec::new();
    for directory in file.directories() {
        if !directory.is_auxiliary()? {
            main.push(directory);
        }
    }
    match file.directories().len() - main.len() {
        0 => {}
        _ if main.is_empty() => main.extend(file.directories()),
        count => notes.push(format!("{count} thumbnails, masks or pyramid levels are passed over")),
    }
    let mut groups: Vec<Group> = Vec::new();
    for directory in main {
        let page = Page::parse(directory)?;
        let array = ShapedArray::parse(&directory.text(tag::DESCRIPTION)?, page.shape);
        // Some programs copy the first page's description to every page, so an unfinished array goes on regardless.
        let home =
            groups.iter_mut().rev().find(|group| group.takes(&page) && (group.array.is_some() || array.is_none()));
        match home {
            Some(group) => {
                group.later_fills.extend(no_data(directory, page.shape.dtype).ok().flatten());
                group.planes.push(Plane::new(page));
            }
            None => {
                groups.push(Group { first: directory, planes: vec![Plane::new(page)], array, later_fills: Vec::new() })
            }
        }
    }
    Ok(groups)
}

pub fn find(file: &TiffFile, hints: &Hints) -> Result<Series> {
    let mut notes = Vec::new();
    let mut groups = groups(file, &mut notes)?;
    if groups.is_empty() {
        return Err(Error::damaged("it holds no image"));
    }
    let name = |(index, group): (usize, &Group)| format!("{index}_{}", group.shape());
    let names: Vec<String> = groups.iter().enumerate().map(name).collect();
    let index = match (hints.variable.as_deref(), main_group(&groups)) {
        (_, _) if groups.len() == 1 => 0,
        (None, Some(index)) => {
            notes.push(format!("pages much smaller than these are passed over; {VARIABLE} opens them"));
            index
        }
        (wanted, _) => choose_variable(&names, wanted)?,
    };
    let Group { first, planes, array, later_fills } = groups.swap_remove(index);
    let mut series = Series { notes, ..Series::new(planes) }.chosen(names, index);
    series.header.fill = no_data(first, series.planes[0].page.shape.dtype)?;
    if let Some(other) = later_fills.into_iter().find(|&fill| !fill.is_nan() && Some(fill) != series.header.fill) {
        series.notes.push(format!("only the first page's no-data value is used, but a later page's is {other}"));
    }
    series.header.geometry = resolution(first)?;
    if first.count(tag::GEO_PIXEL_SCALE).or(first.count(tag::GEO_TRANSFORMATION)).is_some() {
        series.header.metadata.dropped.push("GeoTIFF georeferencing".into());
    }
    if let Some(description) = imagej::Description::parse(&first.text(tag::DESCRIPTION)?) {
        description.calibrate(first, &mut series.header)?;
        arrange(&mut series, file, description.layout(), "its ImageJ description")?;
        imagej_records::read(first, &series.layout, &mut series.header.metadata);
    } else if let Some(array) = array {
        let layout = array.layout(&mut series.notes)?;
        series.names_time = array.dimensions.iter().any(|&(letter, _)| letter == 'T');
        arrange(&mut series, file, layout, "its description")?;
    } else if let Some(count) = first.count(tag::STK_PLANES) {
        arrange(&mut series, file, Layout(vec![(Role::Z, count as usize)]), "its MetaMorph tag")?;
    } else if let Some(info) = first.bytes(tag::LSM_INFO)?.first_chunk::<64>() {
        if file.length > u32::MAX.into() {
            return Err(Error::unsupported("an LSM file of over 4 GB, whose offsets wrap,", "Export it as OME-TIFF"));
        }
        let count = |at: usize| u32::from_le_bytes(info.as_chunks().0[at / 4]) as usize;
        let metres = |axis: Axis| f64::from_le_bytes(info.as_chunks().0[5 + axis as usize]);
        for axis in Axis::ALL {
            series.header.geometry.axes[axis].spacing = Some(metres(axis) * 1e6).filter(|&spacing| spacing > 0.0);
        }
        series.header.geometry.set_unit("um");
        arrange(&mut series, file, Layout(vec![(Role::Frame, count(24)), (Role::Z, count(16))]), "its LSM tag")?;
    }
    Ok(series)
}

pub fn no_data(directory: Directory, dtype: DataType) -> Result<Option<f64>> {
    let fill = directory.text(tag::GDAL_NO_DATA)?.parse().ok();
    Ok(fill.map(|fill| if dtype.is_float() { dtype.nearest(fill) } else { fill }))
}

/// The group beside which all others look like previews that were not marked as such.
fn main_group(groups: &[Group]) -> Option<usize> {
    let area = |group: &Group| group.shape().width * group.shape().height;
    let (index, main) = groups.iter().enumerate().max_by_key(|(_, group)| area(group))?;
    let is_preview = |group: &&Group| area(group) <= area(main) / 3 && group.planes.len() <= main.planes.len();
    (groups.iter().filter(is_preview).count() == groups.len() - 1).then_some(index)
}

/// Gives the planes the dimensions that `source` states, if there are that many of them.
fn arrange(series: &mut Series, file: &TiffFile, layout: Layout, source: &str) -> Result<()> {
    let stated = layout.shape().into_iter().fold(1, usize::saturating_mul);
    if let ([first], 2..) = (series.planes.as_slice(), stated)
        && let Some(values) = first.page.contiguous()
    {
        // The planes follow the only page that is described. That is how ImageJ gets past 4 GB.
        let step = values.end - values.start;
        file.require(values.start, step.saturating_mul(stated as u64))?;
        series.planes = (0..stated as u64).map(|index| Plane { shift: index * step, ..first.clone() }).collect();
    }
    match series.planes.len() {
        found if found == stated => series.layout = layout,
        _ if stated == 1 => {}
        found => series.notes.push(format!("{source} counts {stated} pages, but there are {found}; each is a slice")),
    }
    Ok(())
}

fn resolution(directory: Directory) -> Result<Geometry> {
    let mut geometry = Geometry::default();
    for (axis, tag) in [(Axis::X, tag::X_RESOLUTION), (Axis::Y, tag::Y_RESOLUTION)] {
        let Some(size) = directory.pixel_size(tag)? else { continue };
        let (spacing, unit) = match directory.integer(tag::RESOLUTION_UNIT)?.unwrap_or(2) {
            // These are what programs write when they know nothing.
            1 | 2 if [1.0, 72.0, 96.0].contains(&(1.0 / size)) => continue,
            2 => (size * 25.4, Some("mm")),
            3 => (size * 10.0, Some("mm")),
            4 => (size, Some("mm")),
            5 => (size, Some("um")),
            _ => (size, None),
        };
        (geometry.axes[axis].spacing, geometry.axes[axis].unit) = (Some(spacing), unit.map(str::to_owned));
    }
    Ok(geometry)
}
