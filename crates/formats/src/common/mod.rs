//! Code that several formats share.

pub mod archive;
pub mod chunked;
pub mod compression;
pub mod data_files;
pub mod fields;
pub mod jpeg;
pub mod keys;
pub mod losses;
pub mod members;
pub mod paths;
pub mod texel;
pub mod texture_file;
pub mod times;
pub mod xml;
