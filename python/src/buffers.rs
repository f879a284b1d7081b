//! Arrays on the host, through the buffer protocol.

#![allow(unsafe_code, reason = "a buffer is an address and strides")]

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use texelscope::bindings::{Dimensions, HostArray};
use texelscope_core::volume::Lender;

use crate::errors::{InternalError, raised};

#[derive(Debug)]
struct Exported {
    buffer: AssertUnwindSafe<PyUntypedBuffer>,
    /// The bytes before its first value, and all of them.
    before: usize,
    length: usize,
}

impl Lender for Exported {
    fn bytes(&self) -> &[u8] {
        // SAFETY: the exporter keeps every value in one allocation for as long as we hold the buffer. As for NumPy's
        // own functions, a caller that writes to it meanwhile gets a mixture of old and new values.
        unsafe { std::slice::from_raw_parts(self.buffer.buf_ptr().cast::<u8>().sub(self.before), self.length) }
    }
}

/// The array must not be empty, and must have this type.
pub fn host_array(array: &Bound<PyAny>, dtype: &str) -> PyResult<HostArray> {
    let buffer = PyUntypedBuffer::get(array)?;
    let (shape, strides) = (buffer.shape().to_vec(), buffer.strides().to_vec());
    let dimensions = Dimensions { dtype: dtype.parse().map_err(raised)?, shape, strides };
    if buffer.item_count() == 0 || buffer.item_size() != dimensions.dtype.bytes() || buffer.suboffsets().is_some() {
        return Err(InternalError::new_err(format!("an array of {dtype} is {dimensions:?}. Please report this")));
    }
    let reaches =
        dimensions.shape.iter().zip(&dimensions.strides).map(|(&length, stride)| (length as isize - 1) * stride);
    let before = reaches.clone().map(|reach| reach.min(0).unsigned_abs()).sum();
    let length = reaches.map(isize::unsigned_abs).sum::<usize>() + buffer.item_size();
    let memory = Arc::new(Exported { buffer: AssertUnwindSafe(buffer), before, length });
    Ok(HostArray { dimensions, memory, first: before })
}

/// A dense array that is filled in place.
pub struct Writable(PyUntypedBuffer);

impl Writable {
    pub fn new(array: &Bound<PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(array)?;
        match buffer.is_c_contiguous() && !buffer.readonly() && buffer.len_bytes() > 0 {
            true => Ok(Self(buffer)),
            false => Err(InternalError::new_err("an output cannot be filled in place. Please report this")),
        }
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: it is dense and writable, and the package has checked that no input overlaps it.
        unsafe { std::slice::from_raw_parts_mut(self.0.buf_ptr().cast(), self.0.len_bytes()) }
    }
}
