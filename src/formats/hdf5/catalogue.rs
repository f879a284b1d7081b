//! Lists a file's datasets with their attributes and dimension scales. NetCDF-4's dimensions are such scales.

use std::collections::{HashMap, HashSet, VecDeque};

use hdf5_reader::messages::HdfMessage;
use hdf5_reader::messages::link::LinkTarget;
use hdf5_reader::{Dataset, Datatype};

use super::values::{self, Element};
use super::{Container, explain};
use crate::formats::common::variable::{Attribute, Attributes, Dimension, Variable};
use crate::{Error, Result};

/// NetCDF-4 puts this before a variable that shares a dimension's name without being its coordinates.
const RENAMED: &str = "_nc4_non_coord_";

/// Every dataset that can be reached. What cannot be is added to `notes`.
pub(super) fn variables(container: &Container, wanted: Option<&str>, notes: &mut Vec<String>) -> Result<Vec<Variable>> {
    let datasets = datasets(container, wanted, notes)?;
    let by_address: HashMap<u64, &Named> = datasets.iter().rev().map(|named| (named.1.address(), named)).collect();
    let held = datasets.iter().filter(|(_, dataset)| !is_bare_dimension(dataset));
    Ok(held.map(|(path, dataset)| variable(container, path, dataset, &by_address)).collect())
}

type Named = (String, Dataset);

fn datasets(container: &Container, wanted: Option<&str>, notes: &mut Vec<String>) -> Result<Vec<Named>> {
    let (mut found, mut visited, mut failure) = (Vec::<Named>::new(), HashSet::new(), None);
    let mut groups = VecDeque::from([(String::new(), container.file.root_group().map_err(explain)?)]);
    while let Some((prefix, group)) = groups.pop_front() {
        // Links can make a cycle.
        if !visited.insert(group.address()) {
            continue;
        }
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
    match (failure, notes.first()) {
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
    name.is_ok_and(|name| name.starts_with("This is a netCDF dimension but not a netCDF variable"))
}

fn variable(container: &Container, path: &str, dataset: &Dataset, by_address: &HashMap<u64, &Named>) -> Variable {
    let attributes = Attributes(dataset.attributes().into_iter().filter_map(attribute).collect());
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
            // In NetCDF a variable is as long as its unlimited dimension, though its last records are unwritten.
            if let (Some([u64::MAX]), &[length]) = (scale.max_dims(), scale.shape())
                && scale.attribute("_Netcdf4Dimid").is_ok()
                && dataset.chunks().is_some()
            {
                dimension.length = dimension.length.max(length as usize);
            }
        }
    }
    let element = Element::of(dataset.dtype());
    if let Some(Element { count: count @ 2.., .. }) = element {
        dimensions.push(Dimension::channels(count));
    }
    let kind = match dataset.dtype() {
        Datatype::Compound { .. } => "a record of mixed fields",
        Datatype::String { .. } | Datatype::VarLen { .. } => "text or lists",
        _ => "an unusual type",
    };
    let mut variable = Variable::new(path.replace(RENAMED, ""), dimensions, attributes, kind);
    if let Some(element) = element {
        let (container, dataset) = (container.clone(), dataset.clone());
        variable.set_values(element.dtype, move |header, layout| {
            values::open(&container, &dataset, element, header, layout)
        });
    }
    variable
}

/// The names that HDF5's own labels, or the axis tags of ilastik and VIGRA, give the dimensions.
fn labels(attributes: &Attributes) -> Vec<String> {
    if let Some(Attribute::Texts(labels)) = attributes.0.get("DIMENSION_LABELS") {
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

fn attribute(stored: hdf5_reader::Attribute) -> Option<(String, Attribute)> {
    let Some(Element { dtype, endian, .. }) = Element::of(&stored.datatype) else {
        let texts = stored.read_strings().or_else(|_| stored.read_string().map(|text| vec![text])).ok()?;
        return Some((stored.name, Attribute::Texts(texts)));
    };
    let mut bytes = stored.raw_data;
    endian.convert(&mut bytes, dtype.bytes());
    let mut numbers = vec![0.0; bytes.len() / dtype.bytes()];
    dtype.decode(&bytes, &mut numbers);
    Some((stored.name, Attribute::Numbers(numbers)))
}
