//! Lists a file's datasets with their attributes and dimension scales. NetCDF-4's dimensions are such scales.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::link::LinkTarget;
use hdf5_reader::{Dataset, Datatype, StringSize, VarLenKind};

use super::values::{self, Element};
use super::{BARE_DIMENSION, Container, RENAMED, explain, filters};
use crate::cf::{Catalogue, Content, Dimension, Kind, Variable};
use crate::error::{Error, Result};
use crate::limits::MOST_COORDINATES;
use crate::volume::{Attribute, Attributes};

/// The attributes that hold the file's structure together.
const STRUCTURE: [&str; 9] = [
    "DIMENSION_LIST",
    "DIMENSION_LABELS",
    "REFERENCE_LIST",
    "axistags",
    "_Netcdf4Dimid",
    "_Netcdf4Coordinates",
    "_NCProperties",
    "_nc3_strict",
    "_IsNetcdf4",
];

/// Every dataset that can be reached. What cannot be gets a note.
pub(super) fn read(container: &Container, kind: Kind, wanted: Option<&str>) -> Result<Catalogue> {
    let (mut notes, mut groups) = (Vec::new(), Vec::new());
    let datasets = datasets(container, wanted, &mut groups, &mut notes)?;
    let by_address: HashMap<u64, &Named> = datasets.iter().rev().map(|named| (named.1.address(), named)).collect();
    let held = datasets.iter().filter(|(_, dataset)| !is_bare_dimension(dataset));
    let mut variables: Vec<Variable> =
        held.map(|(path, dataset)| variable(container, path, dataset, &by_address)).collect();
    // In NetCDF a variable is as long as its unlimited dimension, though its last records are unwritten.
    let scales = datasets.iter().filter(|(_, dataset)| is_unlimited_scale(dataset));
    let mut unlimited: Vec<(String, usize)> =
        scales.map(|(path, scale)| (path.clone(), scale.shape()[0] as usize)).collect();
    for (path, length) in &mut unlimited {
        let is_it = |dimension: &&mut Dimension| dimension.is_unlimited && dimension.coordinates.as_ref() == Some(path);
        let uses: Vec<_> = variables.iter_mut().flat_map(|variable| &mut variable.dimensions).filter(is_it).collect();
        *length = uses.iter().map(|dimension| dimension.length).fold(*length, usize::max);
        uses.into_iter().for_each(|dimension| dimension.length = *length);
    }
    let mut catalogue = Catalogue::new(kind, variables, groups);
    (catalogue.notes, catalogue.unlimited) = (notes, unlimited);
    Ok(catalogue)
}

fn is_unlimited_scale(dataset: &Dataset) -> bool {
    dataset.max_dims() == Some(&[u64::MAX])
        && (dataset.attribute("_Netcdf4Dimid").is_ok() || is_bare_dimension(dataset))
}

type Named = (String, Dataset);

fn datasets(
    container: &Container,
    wanted: Option<&str>,
    described: &mut Vec<(String, Attributes)>,
    notes: &mut Vec<String>,
) -> Result<Vec<Named>> {
    let (mut found, mut visited, mut failure) = (Vec::<Named>::new(), HashSet::new(), None);
    let mut groups = VecDeque::from([(String::new(), container.file.root_group().map_err(explain)?)]);
    while let Some((prefix, group)) = groups.pop_front() {
        // Links can make a cycle.
        if !visited.insert(group.address()) {
            continue;
        }
        let path = prefix.trim_end_matches('/');
        let listed = group
            .attributes()
            .inspect_err(|_| notes.push(format!("the attributes of the group /{path} cannot be read")));
        described.push((path.to_owned(), without_structure(attributes(listed.unwrap_or_default()))));
        match group.members() {
            Ok((inner, datasets)) => {
                found.extend(datasets.into_iter().map(|dataset| (format!("{prefix}{}", dataset.name()), dataset)));
                groups.extend(inner.into_iter().map(|inner| (format!("{prefix}{}/", inner.name()), inner)));
            }
            Err(error) => failure = Some(explain(error)),
        }
        for message in container.file.get_or_parse_header(group.address()).iter().flat_map(|header| &header.messages) {
            if let HdfMessage::Link(link) = message
                && let LinkTarget::External { filename, path } = &link.target
            {
                notes.push(format!("{prefix}{} links to {path} in {filename}; open that file to see it", link.name));
            }
        }
    }
    // One unreadable member hides its whole group from the list, but the others can still be opened by name.
    if let Some(name) = wanted.map(|name| name.trim_start_matches('/'))
        && !found.iter().any(|(path, _)| path == name)
        && let Ok(dataset) = container.file.dataset(name)
    {
        found.push((name.to_owned(), dataset));
    }
    let is_found = |name: &str| found.iter().any(|(path, _)| path == name.trim_start_matches('/'));
    match (failure, notes.iter().find(|note| note.contains(" links to "))) {
        (Some(error), _) if !wanted.is_some_and(is_found) => Err(error),
        (_, Some(link)) if found.is_empty() => {
            Err(Error::unsupported("a link to another file", format!("Here {link}")))
        }
        _ => Ok(found),
    }
}

/// Whether this is only NetCDF-4's record of a dimension that has no coordinates.
pub(super) fn is_bare_dimension(dataset: &Dataset) -> bool {
    let name = dataset.attribute("NAME").and_then(|name| name.read_string());
    name.is_ok_and(|name| name.starts_with(BARE_DIMENSION))
}

fn variable(container: &Container, path: &str, dataset: &Dataset, by_address: &HashMap<u64, &Named>) -> Variable {
    let attributes = attributes(dataset.attributes());
    let mut dimensions: Vec<_> = dataset.shape().iter().map(|&length| Dimension::unnamed(length)).collect();
    for (dimension, label) in dimensions.iter_mut().zip(labels(&attributes)) {
        dimension.name = Some(label).filter(|label| !label.is_empty());
    }
    let is_scale = attributes.text("CLASS") == Some("DIMENSION_SCALE");
    let scales = if is_scale { vec![Some(dataset.address())] } else { scales(container, dataset) };
    for (dimension, address) in dimensions.iter_mut().zip(scales) {
        if let Some((path, scale)) = address.and_then(|address| by_address.get(&address)) {
            dimension.name.get_or_insert_with(|| scale.name().to_owned());
            dimension.coordinates = Some(path.clone());
            dimension.is_unlimited = is_unlimited_scale(scale) && dataset.chunks().is_some();
        }
    }
    let element = Element::of(dataset.dtype());
    if let Some(Element { count: count @ 2.., .. }) = element {
        dimensions.push(Dimension::channels(count));
    }
    let is_small = dataset.num_elements().is_ok_and(|count| count <= MOST_COORDINATES as u64);
    let (own_container, own) = (container.clone(), dataset.clone());
    let content = match (element, dataset.dtype()) {
        (Some(element), _) => Content::Numbers(
            element.dtype,
            Arc::new(move |header, layout| values::open(&own_container, &own, element, header, layout)),
        ),
        (_, Datatype::String { size: StringSize::Fixed(1), .. }) if is_small => {
            Content::Letters(Arc::new(move || own.read_raw_bytes().map_err(explain)))
        }
        (_, Datatype::String { .. } | Datatype::VarLen { kind: VarLenKind::String, .. }) if is_small => {
            Content::Texts(Arc::new(move || own.read_strings().map_err(explain)))
        }
        (_, Datatype::Compound { .. }) => Content::Other("a record of mixed fields".into()),
        (_, Datatype::String { .. } | Datatype::VarLen { .. }) => Content::Other("text or lists".into()),
        _ => Content::Other("an unusual type".into()),
    };
    let mut variable = Variable::new(path.replace(RENAMED, ""), dimensions, without_structure(attributes), content);
    if is_scale {
        variable.attributes.0.retain(|(name, _)| name != "CLASS" && name != "NAME");
    }
    variable.chunking = filters::chunking(container, dataset);
    variable
}

fn without_structure(mut attributes: Attributes) -> Attributes {
    attributes.0.retain(|(name, _)| !STRUCTURE.contains(&name.as_str()));
    attributes
}

/// The names that HDF5's own labels, or the axis tags of ilastik and VIGRA, give the dimensions.
fn labels(attributes: &Attributes) -> Vec<String> {
    if let Some(Attribute::Texts(labels)) = attributes.get("DIMENSION_LABELS") {
        return labels.clone();
    }
    let tags: serde_json::Value = attributes.text("axistags").and_then(|tags| tags.parse().ok()).unwrap_or_default();
    let axes = tags["axes"].as_array().into_iter().flatten();
    axes.map(|axis| axis["key"].as_str().unwrap_or_default().to_owned()).collect()
}

/// The address of each dimension's first scale.
fn scales(container: &Container, dataset: &Dataset) -> Vec<Option<u64>> {
    let Ok(list) = dataset.attribute("DIMENSION_LIST") else { return Vec::new() };
    let width = container.file.superblock().offset_size;
    let first = |reference| {
        let addresses = dataset.resolve_vlen_reference_bytes(reference, width.into()).ok()?;
        hdf5_reader::reference::resolve_object_reference(&addresses, width).ok()
    };
    list.raw_data.chunks_exact(dataset.vlen_reference_size()).map(first).collect()
}

fn attributes(stored: Vec<hdf5_reader::Attribute>) -> Attributes {
    let attribute = |stored: hdf5_reader::Attribute| {
        let Some(Element { dtype, endian, .. }) = Element::of(&stored.datatype) else {
            let texts = stored.read_strings().or_else(|_| stored.read_string().map(|text| vec![text])).ok()?;
            // NetCDF stores an empty text as no elements.
            return Some((stored.name, if texts.is_empty() { Attribute::text("") } else { Attribute::Texts(texts) }));
        };
        let mut bytes = stored.raw_data;
        bytes.truncate(bytes.len() / dtype.bytes() * dtype.bytes());
        endian.convert(&mut bytes, dtype.bytes());
        Some((stored.name, Attribute::Numbers(dtype, bytes)))
    };
    Attributes(stored.into_iter().filter_map(attribute).collect())
}
