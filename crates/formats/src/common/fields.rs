//! Binary headers whose fields lie at fixed offsets.

use bytemuck::Pod;

use crate::Endian;
use crate::encoding::decode;

pub struct Fields {
    pub bytes: Vec<u8>,
    pub endian: Endian,
}

/// Offsets are constants of the format, so they lie inside the header.
impl Fields {
    /// The first `length` bytes of a file, if it has that many.
    pub fn of(head: &[u8], length: usize, endian: Endian) -> Option<Self> {
        Some(Self { bytes: head.get(..length)?.to_vec(), endian })
    }

    pub fn blank(length: usize) -> Self {
        Self { bytes: vec![0; length], endian: Endian::Little }
    }

    pub fn get<T: Pod>(&self, offset: usize) -> T {
        let [value] = self.array(offset);
        value
    }

    pub fn array<T: Pod, const N: usize>(&self, offset: usize) -> [T; N] {
        let mut values = [T::zeroed(); N];
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
        bytes.copy_from_slice(&self.bytes[offset..][..bytes.len()]);
        self.endian.convert(bytes, size_of::<T>());
        values
    }

    /// A string that ends at a zero or at the end of its field, unless it is blank.
    pub fn text(&self, offset: usize, length: usize) -> Option<String> {
        let used = self.bytes[offset..][..length].split(|&byte| byte == 0).next()?;
        Some(decode(used).trim().to_owned()).filter(|text| !text.is_empty())
    }

    pub fn put<T: Pod>(&mut self, offset: usize, values: &[T]) {
        let place = &mut self.bytes[offset..][..size_of_val(values)];
        place.copy_from_slice(bytemuck::cast_slice(values));
        self.endian.convert(place, size_of::<T>());
    }
}
