//! Reads the JSON that describes a store's groups and arrays.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use serde_json::Value;

use super::{Folder, attributes, ome, values};
use crate::cf::{Catalogue, Chunking, Content, Dimension, Kind, Variable, join};
use crate::common::compression::LEVEL;
use crate::encoding::decode;
use crate::error::{Error, Result};
use crate::limits::MOST_COORDINATES;
use crate::volume::{Attribute, DataType};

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

pub(super) struct Store {
    pub catalogue: Catalogue,
    /// The finest level of each OME image, leaving out the label images that belong to another.
    pub images: Vec<String>,
    /// The levels of every image in order, each with whether it is the first of its image.
    pub levels: Vec<(String, bool)>,
}

impl Store {
    /// The arrays at most `depth` folders below `root`.
    pub fn under(root: Node, depth: usize) -> Result<Self> {
        let kind = Kind::Zarr(if root.metadata["zarr_format"] == 3 { 3 } else { 2 });
        let (mut levels, mut arrays, mut groups) = (HashMap::new(), Vec::new(), Vec::new());
        let (mut images, mut in_order, mut notes) = (Vec::new(), Vec::new(), Vec::new());
        let (mut waiting, mut visited) = (VecDeque::from([(root, depth)]), HashSet::new());
        while let Some((node, depth)) = waiting.pop_front() {
            if node.is_array() {
                arrays.push(node);
            } else if depth > 0 && visited.insert(node.folder.identity()?) {
                let pyramid = ome::levels(&node.attributes, &node.name, &mut notes);
                let is_label = node.name.split('/').any(|part| part == "labels");
                images.extend(pyramid.first().filter(|_| !is_label).map(|level| level.array.clone()));
                in_order.extend(pyramid.iter().map(|level| (level.array.clone(), level.is_finest)));
                levels.extend(pyramid.into_iter().map(|level| (level.array.clone(), level)));
                groups.push((node.name.clone(), attributes::read(&node.attributes)));
                for folder in node.folder.nodes()? {
                    let name = join(&node.name, &folder.name());
                    waiting.push_back((Node::read(folder, name)?, depth - 1));
                }
            }
        }
        let names: HashSet<String> = arrays.iter().map(|array| array.name.clone()).collect();
        let described = arrays.into_iter().map(|array| {
            let level = levels.remove(&array.name);
            variable(array, level, &names)
        });
        let mut catalogue = Catalogue::new(kind, described.collect::<Result<_>>()?, groups);
        catalogue.notes = notes;
        Ok(Self { catalogue, images, levels: in_order })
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
    let mut found = attributes::read(&attributes);
    let stored = metadata.get("dtype").unwrap_or(&metadata["data_type"]).clone();
    let (is_truth, dtype) = (stored == "bool" || stored == "|b1", stored.as_str().and_then(data_type));
    if let Some(level) = &level {
        level.describe(&mut dimensions).map_err(|error| error.in_file(&folder.path))?;
    } else if attributes.get("_ARRAY_DIMENSIONS").is_some()
        && found.get("_FillValue").is_none()
        && let fill @ Attribute::Numbers(..) = attributes::attribute("", &metadata["fill_value"])
    {
        // Zarr's fill is only what absent chunks hold. But in Zarr 2, xarray moves `_FillValue` there, and keeps no
        // other record of it.
        found.set("_FillValue", fill);
    }
    if is_truth {
        // With this, xarray makes truths of the bytes again.
        found.set("dtype", Attribute::text("bool"));
    }
    let chunking = chunking(&metadata);
    let is_small = shape
        .iter()
        .try_fold(1u64, |count, &length| count.checked_mul(length))
        .is_some_and(|count| count <= MOST_COORDINATES as u64);
    let is_text =
        |kind: &str| ["|O", "|S", "<U", "string", "fixed_length_utf32"].iter().any(|start| kind.starts_with(start));
    let content = match (dtype, stored.as_str().or(stored["name"].as_str())) {
        (Some(dtype), _) => {
            Content::Numbers(dtype, Arc::new(move |header, layout| values::open(&folder, &metadata, header, layout)))
        }
        (_, Some(kind)) if is_text(kind) && is_small => {
            Content::Texts(Arc::new(move || values::texts(&folder, &metadata)))
        }
        _ => Content::Other(format!("values of type {stored}")),
    };
    let metadata = level.map(|level| level.metadata).unwrap_or_default();
    Ok(Variable { metadata, chunking, ..Variable::new(name, dimensions, found, content) })
}

/// The chunks inside any shards, and the codecs that compress their bytes.
fn chunking(metadata: &Value) -> Option<Chunking> {
    let shards = metadata["codecs"].as_array().into_iter().flatten().find(|codec| codec["name"] == "sharding_indexed");
    let grid = shards.map_or(&metadata["chunk_grid"]["configuration"], |shards| &shards["configuration"]);
    let shape = serde_json::from_value(metadata.get("chunks").unwrap_or(&grid["chunk_shape"]).clone()).ok()?;
    let (codecs, first) = match shards.map_or(metadata, |_| grid)["codecs"].as_array() {
        Some(all) => {
            let last: Vec<Value> = all.iter().skip_while(|codec| codec["name"] != "bytes").skip(1).cloned().collect();
            let first = last.iter().find(|codec| codec["name"] != "crc32c").cloned().unwrap_or_default();
            (Value::from(last), first)
        }
        None => (metadata["compressor"].clone(), metadata["compressor"].clone()),
    };
    let name = first["id"].as_str().or(first["name"].as_str());
    let other = name.filter(|name| !name.ends_with("zlib") && *name != "gzip").map(str::to_owned);
    let level = first["level"].as_u64().or(first["configuration"]["level"].as_u64()).filter(|_| other.is_none());
    Some(Chunking {
        shape,
        level: name.map(|_| level.map_or(LEVEL, |level| level.min(9) as u32)),
        is_shuffled: other.is_some(),
        other,
        codecs: Some(codecs).filter(|codecs| !codecs.is_null()),
    })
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
