//! Writes variables as xarray lays them out, in Zarr 3 if the source was that and otherwise in Zarr 2.

use std::fs;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use super::{attributes, is_node, values};
use crate::cf::{Collection, Cutter, Feed, Kind, Member, Values, default_fill, fitted, join, split};
use crate::common::compression;
use crate::error::{Error, Result};
use crate::setting::VARIABLES;
use crate::volume::{Attribute, DataType};
use crate::{Endian, Output, npy};

/// A store being written, with a copy of all its metadata, which xarray reads in one go.
struct Store<'a> {
    root: &'a Path,
    is_third: bool,
    consolidated: Map<String, Value>,
}

impl Store<'_> {
    fn describe(&mut self, path: &str, is_array: bool, mut metadata: Value, attributes: Value) -> Result<()> {
        let is_unfit = |name: &str| {
            name.is_empty() || name.starts_with('.') || name == "zarr.json" || name.contains(['\\', '\0', ':'])
        };
        if !path.is_empty() && path.split('/').any(is_unfit) {
            return Err(Error::invalid(
                format!("Zarr cannot hold the name {path:?}"),
                format!("Write .nc, or leave it out with {VARIABLES}"),
            ));
        }
        fs::create_dir_all(self.root.join(path))?;
        let files = if self.is_third {
            metadata["zarr_format"] = 3.into();
            metadata["node_type"] = if is_array { "array" } else { "group" }.into();
            metadata["attributes"] = attributes;
            vec![("zarr.json", metadata)]
        } else {
            metadata["zarr_format"] = 2.into();
            vec![(if is_array { ".zarray" } else { ".zgroup" }, metadata), (".zattrs", attributes)]
        };
        for (name, content) in files {
            fs::write(self.root.join(path).join(name), format!("{content:#}\n"))?;
            self.consolidated.insert(if self.is_third { path.to_owned() } else { join(path, name) }, content);
        }
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        let (name, content) = match self.consolidated.shift_remove("") {
            Some(mut root) => {
                root["consolidated_metadata"] =
                    json!({"kind": "inline", "must_understand": false, "metadata": self.consolidated});
                ("zarr.json", root)
            }
            None => (".zmetadata", json!({"metadata": self.consolidated, "zarr_consolidated_format": 1})),
        };
        Ok(fs::write(self.root.join(name), format!("{content:#}\n"))?)
    }

    fn chunk_path(&self, member: &Member, place: &[usize]) -> std::path::PathBuf {
        let indices = place.iter().take(member.extents.len().max(usize::from(!self.is_third))).map(usize::to_string);
        let key: Vec<String> = self.is_third.then(|| "c".to_owned()).into_iter().chain(indices).collect();
        self.root.join(&member.path).join(key.join("."))
    }
}

fn third_type(dtype: DataType) -> String {
    let kind = if dtype.is_float() {
        "float"
    } else if dtype.is_signed_integer() {
        "int"
    } else {
        "uint"
    };
    format!("{kind}{}", 8 * dtype.bytes())
}

/// An array's metadata and its attributes.
fn metadata(collection: &Collection, member: &Member, chunk: &[usize], is_third: bool) -> (Value, Value) {
    let (dtype, shape) = (member.dtype(), collection.shape(member));
    let names: Vec<&str> = member.extents.iter().map(|&extent| split(&collection.extents[extent].path).1).collect();
    let mut listed = member.netcdf_attributes();
    // NaN is missing without saying, and as text it would mean nothing here.
    listed.0.retain(|(name, value)| name != "missing_value" || attributes::json(value) != "NaN");
    let is_text = matches!(member.values, Values::Letters(_) | Values::Texts(_));
    let has_default = matches!(member.values, Values::Streamed { means_default_fill: true, .. }) && dtype.is_float();
    let default =
        (has_default && listed.get("missing_value").is_none()).then(|| Attribute::Numbers(dtype, default_fill(dtype)));
    let (number, fill) =
        (listed.numbers("_FillValue").first().copied(), listed.remove("_FillValue").or(default).filter(|_| !is_text));
    let (fill, mut about) = (fill.as_ref().map(attributes::json), attributes::write(&listed));
    let chunking = member.chunking.clone().filter(|_| !is_text).unwrap_or_default();
    if !is_third {
        about["_ARRAY_DIMENSIONS"] = names.into();
        let (kind, filter) = match member.values {
            Values::Texts(_) => ("|O".to_owned(), Some(json!({"id": "vlen-utf8"}))),
            Values::Letters(_) => ("|S1".to_owned(), None),
            _ => {
                let is_shuffled = chunking.is_shuffled && chunking.level.is_some() && chunking.codecs.is_none();
                (
                    npy::little_endian_code(dtype).to_string(),
                    is_shuffled.then(|| json!({"id": "shuffle", "elementsize": dtype.bytes()})),
                )
            }
        };
        let compressor = chunking.codecs.or(chunking.level.map(|level| json!({"id": "zlib", "level": level})));
        let array = json!({
            "shape": shape, "chunks": chunk, "dtype": kind, "fill_value": fill, "order": "C",
            "filters": filter.map(|filter| [filter]), "compressor": compressor,
        });
        return (array, about);
    }
    match (number, &fill) {
        (Some(number), Some(_)) if dtype.is_float() => {
            about["_FillValue"] = BASE64_STANDARD.encode(number.to_le_bytes()).into()
        }
        (_, Some(fill)) => about["_FillValue"] = fill.clone(),
        _ => {}
    }
    let (kind, absent, first) = match is_text {
        true => ("string".to_owned(), json!(""), json!({"name": "vlen-utf8", "configuration": {}})),
        false => (
            third_type(dtype),
            fill.unwrap_or(json!(0)),
            json!({"name": "bytes", "configuration": {"endian": "little"}}),
        ),
    };
    let codecs: Vec<Value> =
        [first].into_iter().chain(chunking.codecs.iter().filter_map(Value::as_array).flatten().cloned()).collect();
    let array = json!({
        "shape": shape, "data_type": kind, "fill_value": absent, "codecs": codecs, "dimension_names": names,
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": chunk}},
        "chunk_key_encoding": {"name": "default", "configuration": {"separator": "."}},
    });
    (array, about)
}

pub(crate) fn write(collection: &Collection, feed: &mut Feed, output: &Output) -> Result<()> {
    let root = output.stage_folder(output.name(), is_node)?;
    let mut store = Store { root: &root, is_third: collection.kind == Kind::Zarr(3), consolidated: Map::new() };
    for (path, own) in &collection.groups {
        store.describe(path, false, json!({}), attributes::write(own))?;
    }
    for (index, member) in collection.members.iter().enumerate() {
        let (shape, width) = (collection.shape(member), member.dtype().bytes());
        let chunk = match &member.values {
            Values::Texts(_) | Values::Letters(_) => shape.iter().map(|&length| length.max(1)).collect(),
            _ => fitted(member.chunking.as_ref().map(|own| &own.shape[..]), &shape, width),
        };
        let (array, about) = metadata(collection, member, &chunk, store.is_third);
        store.describe(&member.path, true, array.clone(), about)?;
        if let Values::Texts(texts) = &member.values {
            let counted =
                texts.iter().flat_map(|text| (text.len() as u32).to_le_bytes().into_iter().chain(text.bytes()));
            let bytes: Vec<u8> = (texts.len() as u32).to_le_bytes().into_iter().chain(counted).collect();
            fs::write(store.chunk_path(member, &vec![0; shape.len().max(1)]), bytes)?;
            continue;
        }
        let chunking =
            member.chunking.clone().filter(|_| !matches!(member.values, Values::Letters(_))).unwrap_or_default();
        let own_codecs = chunking.codecs.as_ref().map(|_| values::encoder(array, store.is_third)).transpose()?;
        let encode = |place: Vec<usize>, mut values: Vec<u8>| {
            let bytes = match (&own_codecs, chunking.level) {
                (Some(encode), _) => encode(values)?,
                (None, level) => {
                    Endian::Little.convert(&mut values, width);
                    let values = if chunking.is_shuffled && level.is_some() {
                        compression::shuffled(&values, width)
                    } else {
                        values
                    };
                    level.map(|level| compression::zlib_at(level, &values)).transpose()?.unwrap_or(values)
                }
            };
            Ok(fs::write(store.chunk_path(member, &place), bytes)?)
        };
        let mut cutter = Cutter::new(&shape, &chunk, width, encode, |()| Ok(()));
        collection.pour(index, feed, &mut |values| cutter.push(values))?;
        cutter.flush()?;
    }
    store.finish()
}
