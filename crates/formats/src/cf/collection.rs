//! Variables on shared dimensions, as NetCDF and Zarr are written from.

use super::attributes::{describe_unit, implied};
use super::catalogue::Kind;
use super::variable::{Chunking, split};
use crate::error::Result;
use crate::volume::{Attribute, Attributes, AxisInfo, DataType};

pub struct Collection {
    /// That of the source, which the output follows where it can.
    pub kind: Kind,
    /// With the root first, and parents before their children.
    pub groups: Vec<(String, Attributes)>,
    pub extents: Vec<Extent>,
    pub members: Vec<Member>,
}

/// A dimension of the output.
pub struct Extent {
    pub path: String,
    pub length: usize,
    pub is_unlimited: bool,
}

pub struct Member {
    pub path: String,
    /// Indices of the collection's.
    pub extents: Vec<usize>,
    pub attributes: Attributes,
    pub chunking: Option<Chunking>,
    pub values: Values,
}

/// In row-major order, and the machine's byte order.
pub enum Values {
    /// Made while they are written. A copy from NetCDF keeps the meaning that its default fill had there.
    Streamed {
        dtype: DataType,
        means_default_fill: bool,
    },
    Listed(Vec<f64>),
    Letters(Vec<u8>),
    Texts(Vec<String>),
}

pub type Consume<'a> = dyn FnMut(&mut [u8]) -> Result<()> + 'a;

/// Hands over the streamed values of the member with this index, in pieces. Each is asked for once, in order.
pub type Feed<'a> = dyn FnMut(usize, &mut Consume) -> Result<()> + 'a;

impl Collection {
    pub fn shape(&self, member: &Member) -> Vec<usize> {
        member.extents.iter().map(|&extent| self.extents[extent].length).collect()
    }

    /// Uncompressed.
    pub fn bytes(&self, member: &Member) -> u64 {
        let width = match &member.values {
            Values::Texts(texts) => return texts.iter().map(|text| text.len() as u64).sum(),
            _ => member.dtype().bytes() as u64,
        };
        self.shape(member).into_iter().fold(width, |bytes, length| bytes.saturating_mul(length as u64))
    }

    /// The index of the dimension with this path, which is added if it is new.
    pub fn extent(&mut self, path: &str, length: usize, is_unlimited: bool) -> usize {
        self.extents.iter().position(|own| own.path == path).unwrap_or_else(|| {
            self.extents.push(Extent { path: path.to_owned(), length, is_unlimited });
            self.extents.len() - 1
        })
    }

    /// Adds a dimension's coordinate variable, and its bounds if it has them: `sides` names those and their dimension.
    pub fn add_coordinates(&mut self, extent: usize, info: &AxisInfo, centres: Vec<f64>, sides: [&str; 2]) {
        let path = self.extents[extent].path.clone();
        let mut attributes = Attributes::default();
        describe_unit(&mut attributes, info.unit.as_deref());
        let named = AxisInfo { name: Some(split(&path).1.to_owned()), ..info.clone() };
        implied(&named).for_each(|(name, text)| attributes.set(name, Attribute::text(text)));
        info.attributes.0.iter().for_each(|(name, value)| attributes.set(name, value.clone()));
        let bounds = info.bounds.as_ref().filter(|bounds| bounds.len() == centres.len());
        bounds.inspect(|_| attributes.set("bounds", Attribute::text(split(sides[0]).1)));
        self.members.push(Member {
            path,
            extents: vec![extent],
            attributes,
            chunking: None,
            values: Values::Listed(centres),
        });
        if let Some(bounds) = bounds {
            let (extents, values) = (vec![extent, self.extent(sides[1], 2, false)], Values::Listed(bounds.concat()));
            self.members.push(Member {
                path: sides[0].to_owned(),
                extents,
                attributes: Attributes::default(),
                chunking: None,
                values,
            });
        }
    }

    /// NetCDF 3 has records only along a dimension that comes first wherever it is.
    pub fn settle_records(&mut self) {
        let later = self.members.iter().flat_map(|member| member.extents.iter().skip(1));
        for &extent in later.filter(|_| self.kind == Kind::NetCdf3) {
            self.extents[extent].is_unlimited &= self.extents[extent].length == 0;
        }
    }

    /// Hands over the bytes of a member that is not texts.
    pub(crate) fn pour(&self, index: usize, feed: &mut Feed, consume: &mut Consume) -> Result<()> {
        let member = &self.members[index];
        match &member.values {
            _ if self.bytes(member) == 0 => Ok(()),
            Values::Streamed { .. } => feed(index, consume),
            Values::Listed(numbers) => consume(bytemuck::cast_slice_mut(&mut numbers.clone())),
            Values::Letters(letters) => consume(&mut letters.clone()),
            Values::Texts(_) => Ok(()),
        }
    }
}

impl Member {
    /// Text counts as bytes.
    pub fn dtype(&self) -> DataType {
        match self.values {
            Values::Streamed { dtype, .. } => dtype,
            Values::Listed(_) => DataType::F64,
            Values::Letters(_) | Values::Texts(_) => DataType::U8,
        }
    }

    /// Its attributes as NetCDF has them, which wants a fill of the variable's own type.
    pub(crate) fn netcdf_attributes(&self) -> Attributes {
        let (mut attributes, dtype) = (self.attributes.clone(), self.dtype());
        let is_text = matches!(self.values, Values::Letters(_) | Values::Texts(_));
        let is_fit = |fill: &Attribute| matches!(fill, Attribute::Numbers(own, bytes) if *own == dtype && bytes.len() == dtype.bytes());
        if !is_text && attributes.get("_FillValue").is_some_and(|fill| !is_fit(fill)) {
            match attributes
                .numbers("_FillValue")
                .first()
                .filter(|&&fill| dtype.is_float() || dtype.nearest(fill) == fill)
            {
                Some(&fill) => attributes.set("_FillValue", Attribute::numbers(dtype, &[fill])),
                None => drop(attributes.remove("_FillValue")),
            }
        }
        attributes
    }

    pub(crate) fn spare_fill(&self) -> Option<super::SpareFill> {
        let is_at_risk = matches!(self.values, Values::Streamed { means_default_fill: false, .. });
        super::SpareFill::for_variable(self.dtype(), &self.netcdf_attributes()).filter(|_| is_at_risk)
    }
}
