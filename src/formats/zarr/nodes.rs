//! Reads the JSON that describes a store's groups and arrays.

use std::collections::{HashMap, HashSet, VecDeque};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{Folder, ome, values};
use crate::encoding::decode;
use crate::formats::common::variable::{Attribute, Attributes, Dimension, Variable};
use crate::volume::DataType;
use crate::{Error, Result};

pub(super) struct Node {
    pub folder: Folder,
    /// Its path in the store, with no slash before it.
    name: String,
    metadata: Value,
    attributes: Value,
}

impl Node {
    pub fn read(folder: Folder, name: String) -> Result<Self> {
        let metadata = folder.mark().map(|file| read_json(&folder, file)).transpose()?.flatten();
        let mut metadata = metadata.ok_or_else(|| Error::damaged("its Zarr metadata is gone").in_file(&folder.path))?;
        let attributes = match metadata.as_object_mut().and_then(|fields| fields.remove("attributes")) {
            Some(attributes) => attributes,
            None => read_json(&folder, ".zattrs")?.unwrap_or_default(),
        };
        Ok(Self { folder, name, metadata, attributes })
    }

    pub fn is_array(&self) -> bool {
        self.metadata.get("shape").is_some()
    }
}

fn read_json(folder: &Folder, file: &str) -> Result<Option<Value>> {
    let (Some(entry), path) = (folder.entry(file)?, &folder.path.join(file)) else { return Ok(None) };
    let bytes = entry.read().map_err(|error| error.in_file(path))?;
    let text = quote_non_finite(&decode(&bytes));
    serde_json::from_str(&text).map(Some).map_err(|error| {
        let fault = if error.is_eof() { "cut short" } else { "not valid" };
        Error::damaged(format!("the JSON is {fault} ({error})")).in_file(path)
    })
}

/// Python writes NaN and Infinity bare, which JSON does not allow.
fn quote_non_finite(mut text: &str) -> String {
    let (mut out, mut in_string, mut is_escaped) = (String::new(), false, false);
    while let Some(letter) = text.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && text.starts_with(word));
        match word {
            Some(word) => out.extend(["\"", word, "\""]),
            None => out.push(letter),
        }
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        text = &text[word.map_or(letter.len_utf8(), str::len)..];
    }
    out
}

pub(super) fn join(group: &str, name: &str) -> String {
    if group.is_empty() { name.to_owned() } else { format!("{group}/{name}") }
}

#[derive(Default)]
pub(super) struct Store {
    pub variables: Vec<Variable>,
    /// The finest level of each OME image, leaving out the label images that belong to another.
    pub images: Vec<String>,
    pub notes: Vec<String>,
}

impl Store {
    /// The arrays at most `depth` folders below `root`.
    pub fn under(root: Node, depth: usize) -> Result<Self> {
        let (mut store, mut levels, mut arrays) = (Self::default(), HashMap::new(), Vec::new());
        let (mut waiting, mut visited) = (VecDeque::from([(root, depth)]), HashSet::new());
        while let Some((node, depth)) = waiting.pop_front() {
            if node.is_array() {
                arrays.push(node);
            } else if depth > 0 && visited.insert(node.folder.identity()?) {
                let pyramid = ome::levels(&node.attributes, &node.name, &mut store.notes);
                let is_label = node.name.split('/').any(|part| part == "labels");
                store.images.extend(pyramid.first().filter(|_| !is_label).map(|level| level.array.clone()));
                levels.extend(pyramid.into_iter().map(|level| (level.array.clone(), level)));
                for folder in node.folder.nodes()? {
                    let name = join(&node.name, &folder.name());
                    waiting.push_back((Node::read(folder, name)?, depth - 1));
                }
            }
        }
        let names: HashSet<String> = arrays.iter().map(|array| array.name.clone()).collect();
        for array in arrays {
            let level = levels.remove(&array.name);
            store.variables.push(variable(array, level, &names)?);
        }
        Ok(store)
    }
}

fn variable(array: Node, level: Option<ome::Level>, names: &HashSet<String>) -> Result<Variable> {
    let Node { folder, name, metadata, attributes } = array;
    let shape: Vec<u64> = serde_json::from_value(metadata["shape"].clone())
        .map_err(|_| Error::damaged(format!("the shape is {}", metadata["shape"])).in_file(&folder.path))?;
    let labels = metadata.get("dimension_names").unwrap_or(&attributes["_ARRAY_DIMENSIONS"]);
    let labelled = |(d, &length): (usize, &u64)| {
        let label = labels[d].as_str();
        // A group inherits the coordinates of those around it.
        let groups = name.rmatch_indices('/').map(|(end, _)| &name[..end]).chain([""]);
        let coordinates = groups.filter_map(|group| Some(join(group, label?))).find(|path| names.contains(path));
        Dimension { name: label.map(str::to_owned), coordinates, ..Dimension::unnamed(length) }
    };
    let mut dimensions: Vec<_> = shape.iter().enumerate().map(labelled).collect();
    let listed = attributes.as_object().into_iter().flatten();
    let mut found = Attributes(listed.filter_map(|(key, value)| Some((key.clone(), attribute(key, value)?))).collect());
    if let Some(level) = &level {
        level.describe(&mut dimensions).map_err(|error| error.in_file(&folder.path))?;
    } else if attributes.get("_ARRAY_DIMENSIONS").is_some()
        && let Some(fill) = metadata["fill_value"].as_f64().filter(|&fill| fill != 0.0)
    {
        // Zarr's fill is only what absent chunks hold. But in Zarr 2, xarray moves `_FillValue` there, and keeps no
        // other record of it. Zero is left alone, since it is the default of every other writer.
        found.0.entry("_FillValue".to_owned()).or_insert(Attribute::Numbers(vec![fill]));
    }
    let stored = metadata.get("dtype").unwrap_or(&metadata["data_type"]);
    let mut variable = Variable::new(name, dimensions, found, &format!("values of type {stored}"));
    variable.metadata = level.map(|level| level.metadata).unwrap_or_default();
    if let Some(dtype) = stored.as_str().and_then(data_type) {
        variable.set_values(dtype, move |header, layout| values::open(&folder, &metadata, header, layout));
    }
    Ok(variable)
}

/// From Zarr 2's `<u2`, or Zarr 3's `uint16`.
fn data_type(name: &str) -> Option<DataType> {
    let short = match name.strip_prefix(['<', '>', '|']) {
        _ if name == "bool" => "u8".to_owned(),
        Some("b1") => "u8".to_owned(),
        Some(code) => format!("{}{}", code.get(..1)?, usize::from(code.get(1..)?.parse::<u8>().ok()?) * 8),
        None => name.replace("uint", "u").replace("int", "i").replace("float", "f"),
    };
    DataType::ALL.iter().copied().find(|dtype| dtype.name() == short)
}

fn attribute(key: &str, value: &Value) -> Option<Attribute> {
    Some(match value {
        Value::String(text) => match BASE64_STANDARD.decode(text).ok().and_then(|bytes| bytes.try_into().ok()) {
            // This is how xarray writes a float's fill in Zarr 3.
            Some(bytes) if key == "_FillValue" => Attribute::Numbers(vec![f64::from_le_bytes(bytes)]),
            _ => Attribute::Texts(vec![text.clone()]),
        },
        Value::Bool(truth) => Attribute::Texts(vec![truth.to_string()]),
        Value::Array(items) => Attribute::Numbers(items.iter().map(Value::as_f64).collect::<Option<_>>()?),
        number => Attribute::Numbers(vec![number.as_f64()?]),
    })
}
