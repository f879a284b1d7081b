//! A dataset without its bulk, as it passes to and from xarray.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::formats::cf::{Catalogue, Collection, Content, Dimension, Kind, Member, Values, Variable};
use crate::volume::{Attribute, Attributes};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Described {
    pub(super) attributes: Vec<(String, Value)>,
    pub(super) variables: Vec<DescribedVariable>,
    pub notes: Vec<String>,
    /// The variable that is all of a file of one volume.
    pub(super) volume: Option<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub(super) struct DescribedVariable {
    pub name: String,
    pub dims: Vec<String>,
    pub shape: Vec<usize>,
    pub attributes: Vec<(String, Value)>,
    /// Text has none.
    pub dtype: Option<String>,
    /// The values of what is small and describes others.
    pub numbers: Option<Vec<f64>>,
    pub texts: Option<Vec<String>>,
    /// For one that is read or resampled, a letter of `tzyxc` for each dimension.
    pub roles: Option<String>,
    /// The scale, offset and fill, in place of whatever the attributes say about them.
    pub packing: Option<(f64, f64, Option<f64>)>,
}

#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Value {
    Texts(Vec<String>),
    Numbers(String, Vec<u8>),
    Json(serde_json::Value),
}

pub(super) fn listed(attributes: &Attributes) -> Vec<(String, Value)> {
    let value = |attribute: Attribute| match attribute {
        Attribute::Texts(texts) => Value::Texts(texts),
        Attribute::Numbers(dtype, bytes) => Value::Numbers(dtype.name().into(), bytes),
        Attribute::Json(json) => Value::Json(json),
    };
    attributes.0.iter().cloned().map(|(name, attribute)| (name, value(attribute))).collect()
}

fn attributes(listed: &[(String, Value)]) -> Result<Attributes> {
    let attribute = |(name, value): (String, Value)| {
        let attribute = match value {
            Value::Texts(texts) => Attribute::Texts(texts),
            Value::Numbers(dtype, bytes) => Attribute::Numbers(dtype.parse()?, bytes),
            Value::Json(json) => Attribute::Json(json),
        };
        Ok((name, attribute))
    };
    listed.iter().cloned().map(attribute).collect::<Result<_>>().map(Attributes)
}

impl Described {
    pub(super) fn of_collection(collection: &Collection) -> Self {
        let describe = |member: &Member| DescribedVariable {
            name: member.path.clone(),
            dims: member.extents.iter().map(|&extent| collection.extents[extent].path.clone()).collect(),
            shape: collection.shape(member),
            attributes: listed(&member.attributes),
            dtype: Some(member.dtype().name().into()),
            numbers: if let Values::Listed(numbers) = &member.values { Some(numbers.clone()) } else { None },
            ..DescribedVariable::default()
        };
        let attributes = collection.groups.first().map(|(_, root)| listed(root)).unwrap_or_default();
        Self { attributes, variables: collection.members.iter().map(describe).collect(), ..Self::default() }
    }

    pub(super) fn catalogue(&self) -> Result<Catalogue> {
        let variable = |own: &DescribedVariable| {
            let dimension = |(name, &length): (&String, &usize)| Dimension {
                length,
                name: Some(name.clone()),
                coordinates: Some(name.clone()),
                ..Dimension::default()
            };
            let content = match (&own.numbers, &own.dtype) {
                (Some(numbers), _) => Content::listing(numbers),
                (None, Some(dtype)) => Content::elsewhere(dtype.parse()?),
                (None, None) => Content::Texts(Arc::new(|| Ok(Vec::new()))),
            };
            let dimensions = own.dims.iter().zip(&own.shape).map(dimension).collect();
            Ok(Variable::new(own.name.clone(), dimensions, attributes(&own.attributes)?, content))
        };
        let variables = self.variables.iter().map(variable).collect::<Result<_>>()?;
        // Unlike NetCDF, this kind takes no number for missing unless it is declared.
        Ok(Catalogue::new(Kind::Zarr(3), variables, vec![(String::new(), attributes(&self.attributes)?)]))
    }
}
