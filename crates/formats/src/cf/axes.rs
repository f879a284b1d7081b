//! A variable's axes, from its dimensions and the variables that describe them.

use super::attributes::{self, SPACE};
use super::catalogue::{Catalogue, Placed};
use super::dimensions;
use super::variable::{Dimension, Variable};
use crate::array::{Layout, Role};
use crate::common::times::set_time_line;
use crate::error::Result;
use crate::volume::{Axis, AxisInfo, DataType, EarthGrid, Header, PerAxis, Quantity};

type Bounds = Vec<[f64; 2]>;

impl Variable {
    /// What it measures, if it is taken as coordinates.
    pub fn as_axis(&self) -> AxisInfo {
        let (name, unit) = (Some(self.leaf().to_owned()), attributes::unit_of(&self.attributes));
        AxisInfo { name, unit, attributes: attributes::others(&self.attributes), ..AxisInfo::default() }
    }
}

impl Catalogue {
    /// What a dimension is, without reading where its steps lie.
    pub fn meaning_of(&self, dimension: &Dimension) -> AxisInfo {
        let mut info = self.coordinates_of(dimension).map(Variable::as_axis).unwrap_or_default();
        info.name = dimension.name.clone();
        info.unit = info.unit.or_else(|| dimension.unit.clone());
        info.spacing = dimension.step.filter(|step| step.is_normal()).map(f64::abs);
        for (name, text) in attributes::implied(&info) {
            if info.attributes.text(name) == Some(text) {
                info.attributes.remove(name);
            }
        }
        // Labels tell things apart, and nothing lies between two of them.
        let has_labels = self.coordinates_of(dimension).is_some_and(|own| own.stored_type().is_err());
        info.declared = has_labels.then_some(Quantity::Index);
        info
    }

    pub fn bounds_of(&self, coordinates: &Variable) -> Option<&Variable> {
        ["bounds", "climatology"].into_iter().find_map(|attribute| self.named_in(coordinates, attribute).pop())
    }

    /// The coordinates and the cell bounds that the file lists.
    fn places(&self, dimension: &Dimension) -> Result<(Option<Vec<f64>>, Option<Bounds>)> {
        let Some(listed) = self.coordinates_of(dimension).filter(|own| own.rank() == 1) else {
            return Ok((None, None));
        };
        let mut centres = listed.listed()?.filter(|all| all.len() >= dimension.length);
        centres.iter_mut().for_each(|all| all.truncate(dimension.length));
        let sides = self.bounds_of(listed).filter(|own| centres.is_some() && own.shape() == [dimension.length, 2]);
        let sides = sides.map(Variable::listed).transpose()?.flatten();
        Ok((centres, sides.map(|sides| sides.as_chunks().0.to_vec())))
    }

    /// Gives a header the geometry and times of the dimensions, which play the layout's roles.
    pub(super) fn place(&self, variable: &Variable, layout: &Layout, header: &mut Header) -> Result<()> {
        Axis::ALL.into_iter().for_each(|axis| header.geometry.axes[axis].is_absent = true);
        let has_one_time = layout.0.iter().filter(|(role, _)| *role == Role::Frame).count() == 1;
        for (&(role, _), dimension) in layout.0.iter().zip(&variable.dimensions) {
            if role.axis().is_none() && !(role == Role::Frame && has_one_time) {
                continue;
            }
            let (info, (centres, bounds)) = (self.meaning_of(dimension), self.places(dimension)?);
            match role.axis() {
                Some(axis) => {
                    dimensions::place(&mut header.geometry, axis, info, dimension, centres);
                    header.geometry.axes[axis].bounds = bounds;
                }
                None if centres.is_some() => header.time = AxisInfo { bounds, ..dimensions::time(info, centres) },
                None => {
                    header.time = info;
                    set_time_line(header, dimension.start, dimension.step);
                }
            }
        }
        // Fiji and ilastik list the spacing as z, y, x.
        let element_size = variable.attributes.numbers("element_size_um");
        for (axis, &size) in Axis::ALL.into_iter().zip(element_size.iter().rev()) {
            let info = &mut header.geometry.axes[axis];
            if matches!(element_size.len(), 2 | 3) && info.coordinates.is_none() && size.is_normal() && size > 0.0 {
                (info.spacing, info.unit) = (Some(size), Some("um".to_owned()));
            }
        }
        header.geometry.space = variable.attributes.text(SPACE).and_then(|space| space.parse().ok());
        header.geometry.earth = self.earth(variable, header);
        Ok(())
    }

    fn earth(&self, variable: &Variable, header: &Header) -> Option<EarthGrid> {
        if Axis::ALL.iter().any(|&axis| header.geometry.axes[axis].is_latitude()) {
            return None;
        }
        let mapping =
            self.named_in(variable, "grid_mapping").first().map(|mapping| attributes::others(&mapping.attributes));
        let mapping = mapping.filter(|mapping| mapping.text("grid_mapping_name") != Some("latitude_longitude"));
        let keys = variable.keys();
        let is_chart = |other: &Variable| {
            other.rank() > 1 && other.as_axis().is_latitude() && other.keys().iter().all(|key| keys.contains(key))
        };
        mapping
            .map(EarthGrid::Projected)
            .or_else(|| self.variables.iter().any(is_chart).then_some(EarthGrid::Curvilinear))
    }

    /// A variable's grid as `info` shows it. Where it has too many dimensions for that, its series are left out.
    pub fn grid_of(&self, variable: &Variable) -> Result<Placed> {
        self.grid_of_all(variable).or_else(|_| self.grid_of_all(&self.without_series(variable)))
    }

    /// One dimension as a grid's x.
    pub fn line_of(&self, variable: &Variable, dimension: usize) -> Result<Placed> {
        let own = Dimension {
            coordinates: variable.keys().into_iter().nth(dimension),
            ..variable.dimensions[dimension].clone()
        };
        self.grid_of_all(&Variable { dimensions: vec![own], ..variable.clone() })
    }

    pub(super) fn without_series(&self, variable: &Variable) -> Variable {
        let mut variable = variable.clone();
        variable.dimensions.retain(|dimension| !self.meaning_of(dimension).is_series());
        variable
    }

    fn grid_of_all(&self, variable: &Variable) -> Result<Placed> {
        let layout = self.layout(variable, None, &mut Vec::new())?;
        let mut header = layout.header(DataType::U8);
        header.check_read()?;
        self.place(variable, &layout, &mut header)?;
        header.geometry.drop_nonsense(header.size);
        let key = |fits: &dyn Fn(Role) -> bool| {
            layout.0.iter().zip(variable.keys()).find(|(own, _)| fits(own.0)).map(|own| own.1)
        };
        let keys = PerAxis::from_fn(|axis| key(&|role| role.axis() == Some(axis)));
        Ok(Placed { header, keys, frame_key: key(&|role| role == Role::Frame) })
    }

    pub(crate) fn layout(
        &self,
        variable: &Variable,
        order: Option<&crate::AxisOrder>,
        notes: &mut Vec<String>,
    ) -> Result<Layout> {
        let described: Vec<_> = variable.dimensions.iter().map(|own| (own, self.coordinates_of(own))).collect();
        dimensions::layout(&described, order, notes)
    }
}
