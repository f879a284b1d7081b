//! Watches an unmodified CUDA program, and stores what it did with textures. Only the `texelscope` crate uses this, and
//! any release may change it, except for the format of the file.

#![allow(missing_docs, reason = "it has no API of its own")]
#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux records"))]

pub mod file;
pub mod fuzzing;
pub mod image;
pub mod layout;
mod model;
pub mod ptx;
mod shape;
pub mod table;
#[cfg(target_os = "linux")]
pub mod watch;
#[allow(dead_code, reason = "the injected library uses the other half")]
mod wire;

pub use model::*;
