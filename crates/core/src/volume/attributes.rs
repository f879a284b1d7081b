//! Named values that a file attaches to an array, an axis or itself, kept in their own types and order.

use super::DataType;

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    Texts(Vec<String>),
    /// As bytes in the machine's order, since an f64 would round 64-bit integers.
    Numbers(DataType, Vec<u8>),
    /// Whatever else Zarr allows, such as truths and nested objects.
    Json(serde_json::Value),
}

impl Attribute {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Texts(vec![text.into()])
    }

    pub fn numbers(dtype: DataType, numbers: &[f64]) -> Self {
        let mut bytes = vec![0; numbers.len() * dtype.bytes()];
        dtype.encode(numbers, &mut bytes);
        Self::Numbers(dtype, bytes)
    }

    /// For a format that has no JSON. Numbers have no texts.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Texts(texts) => texts.clone(),
            Self::Json(value) => vec![value.to_string()],
            Self::Numbers(..) => Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes(pub Vec<(String, Attribute)>);

impl Attributes {
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// The first text, unless it is blank.
    pub fn text(&self, name: &str) -> Option<&str> {
        let text = match self.get(name)? {
            Attribute::Texts(texts) => texts.first()?,
            Attribute::Json(truth) => ["false", "true"][usize::from(truth.as_bool()?)],
            Attribute::Numbers(..) => return None,
        };
        Some(text.trim_matches([' ', '\0'])).filter(|text| !text.is_empty())
    }

    /// Some writers give numbers as text.
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        let Some(Attribute::Numbers(dtype, bytes)) = self.get(name) else {
            return self.text(name).and_then(|text| text.parse().ok()).into_iter().collect();
        };
        let mut numbers = vec![0.0; bytes.len() / dtype.bytes()];
        dtype.decode(bytes, &mut numbers);
        numbers
    }

    /// One that is already there keeps its place.
    pub fn set(&mut self, name: &str, value: Attribute) {
        match self.0.iter_mut().find(|(own, _)| own == name) {
            Some((_, old)) => *old = value,
            None => self.0.push((name.to_owned(), value)),
        }
    }

    pub fn remove(&mut self, name: &str) -> Option<Attribute> {
        let place = self.0.iter().position(|(own, _)| own == name)?;
        Some(self.0.remove(place).1)
    }

    /// Removes those that describe the present grid or sum up its values, and returns their names.
    pub fn forget_grid(&mut self) -> Vec<String> {
        const STALE: [&str; 3] = ["actual_range", "GeoTransform", "_ChunkSizes"];
        const STALE_ENDINGS: [&str; 6] =
            ["_Nx", "_Ny", "_numberOfPoints", "IncrementInDegrees", "GridPointInDegrees", "ScansPositively"];
        let is_stale = |name: &str| {
            STALE.contains(&name)
                || (name.starts_with("GRIB_") && STALE_ENDINGS.iter().any(|ending| name.ends_with(ending)))
                || (name.starts_with("geospatial_l") && !name.ends_with("units"))
        };
        self.0.extract_if(.., |(name, _)| is_stale(name)).map(|(name, _)| name).collect()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }
}
