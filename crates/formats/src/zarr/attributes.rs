//! Between JSON and typed attributes.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::volume::{Attribute, Attributes, DataType};

/// Those that say how a store is laid out, and are not about its values.
const STRUCTURE: [&str; 9] = [
    "_ARRAY_DIMENSIONS",
    "multiscales",
    "omero",
    "ome",
    "labels",
    "image-label",
    "_nczarr_array",
    "_nczarr_attr",
    "_NCProperties",
];

pub(super) fn read(all: &Value) -> Attributes {
    let listed = all.as_object().into_iter().flatten().filter(|(key, _)| !STRUCTURE.contains(&key.as_str()));
    Attributes(listed.map(|(key, value)| (key.clone(), attribute(key, value))).collect())
}

/// Zarr spells the numbers that JSON lacks as text.
fn float(value: &Value) -> Option<f64> {
    value
        .as_f64()
        .or_else(|| value.as_str().filter(|text| ["NaN", "Infinity", "-Infinity"].contains(text))?.parse().ok())
}

pub(super) fn attribute(key: &str, value: &Value) -> Attribute {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    fn all<T>(items: &[Value], part: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
        items.iter().map(part).collect::<Option<Vec<T>>>().filter(|all| !all.is_empty())
    }
    // This is how xarray writes a float's fill in Zarr 3.
    let coded = value
        .as_str()
        .filter(|_| key == "_FillValue")
        .and_then(|text| BASE64_STANDARD.decode(text).ok()?.try_into().ok());
    let coded = coded.map(|bytes| Attribute::numbers(DataType::F64, &[f64::from_le_bytes(bytes)]));
    coded
        .or_else(|| Some(Attribute::Numbers(DataType::I64, bytemuck::pod_collect_to_vec(&all(items, Value::as_i64)?))))
        .or_else(|| Some(Attribute::Numbers(DataType::U64, bytemuck::pod_collect_to_vec(&all(items, Value::as_u64)?))))
        .or_else(|| Some(Attribute::numbers(DataType::F64, &all(items, float)?)))
        .or_else(|| all(items, |item| item.as_str().map(str::to_owned)).map(Attribute::Texts))
        .unwrap_or_else(|| Attribute::Json(value.clone()))
}

pub(super) fn json(attribute: &Attribute) -> Value {
    let mut items: Vec<Value> = match attribute {
        Attribute::Json(value) => return value.clone(),
        Attribute::Texts(texts) => texts.iter().map(|text| text.as_str().into()).collect(),
        Attribute::Numbers(DataType::I64, bytes) => {
            bytemuck::pod_collect_to_vec::<_, i64>(bytes).into_iter().map(Value::from).collect()
        }
        Attribute::Numbers(DataType::U64, bytes) => {
            bytemuck::pod_collect_to_vec::<_, u64>(bytes).into_iter().map(Value::from).collect()
        }
        Attribute::Numbers(dtype, bytes) => {
            let mut numbers = vec![0.0; bytes.len() / dtype.bytes()];
            dtype.decode(bytes, &mut numbers);
            let number = |number: f64| match number {
                _ if !dtype.is_float() => (number as i64).into(),
                _ if number.is_nan() => "NaN".into(),
                f64::INFINITY => "Infinity".into(),
                f64::NEG_INFINITY => "-Infinity".into(),
                _ => number.into(),
            };
            numbers.into_iter().map(number).collect()
        }
    };
    if items.len() == 1 { items.remove(0) } else { items.into() }
}

pub(super) fn write(attributes: &Attributes) -> Value {
    Value::Object(attributes.0.iter().map(|(name, value)| (name.clone(), json(value))).collect())
}
