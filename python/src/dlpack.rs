//! Arrays on a card, through DLPack.

#![allow(unsafe_code, reason = "a capsule holds a C struct")]

use std::ffi::c_void;

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use texelscope::DataType;
use texelscope::bindings::{CardArray, Dimensions};

use crate::errors::InternalError;

/// `DLTensor`, with which a `DLManagedTensor` starts.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device: i32,
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null stands for row-major.
    strides: *const i64,
    byte_offset: u64,
}

const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;

/// The capsule is only read, so it still frees the tensor when it is dropped. Keep it until the work is queued.
pub fn card_array(capsule: &Bound<PyCapsule>) -> PyResult<CardArray> {
    // SAFETY: that is what a capsule of this name holds, until a consumer renames it.
    let tensor: &Tensor = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast().as_ref() };
    let letter = ["i", "u", "f"].get(usize::from(tensor.type_code)).unwrap_or(&"?");
    let dtype = format!("{letter}{}", tensor.bits).parse::<DataType>().ok();
    let is_usable = matches!(tensor.device_type, CUDA | CUDA_MANAGED) && tensor.lanes == 1 && tensor.rank >= 4;
    let dtype =
        dtype.filter(|_| is_usable).ok_or_else(|| InternalError::new_err("an array is not as it was planned"))?;
    // SAFETY: each list that is not null has an entry for each dimension.
    let list = |first: *const i64| unsafe { std::slice::from_raw_parts(first, tensor.rank as usize) };
    let shape: Vec<usize> = list(tensor.shape).iter().map(|&length| length as usize).collect();
    let stride = |d: usize| match tensor.strides.is_null() {
        true => shape[d + 1..].iter().product::<usize>() as isize,
        false => list(tensor.strides)[d] as isize,
    };
    let strides = (0..shape.len()).map(|d| stride(d) * dtype.bytes() as isize).collect();
    let address = tensor.data.addr() as u64 + tensor.byte_offset;
    Ok(CardArray { dimensions: Dimensions { dtype, shape, strides }, address, card: tensor.device as usize })
}
