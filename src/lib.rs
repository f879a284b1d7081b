//! Texelscope.
#![allow(dead_code, unused_imports)]

mod error;
mod formats;
mod named;
mod volume;

pub use error::{Error, Result};
