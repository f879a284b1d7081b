//! Numbers, explanations, JSON and pictures, for both front ends. Nothing here knows egui.

pub(crate) mod code;
pub(crate) mod colour;
pub(crate) mod diagnosis;
pub(crate) mod explain;
pub(crate) mod histogram;
pub(crate) mod json;
pub(crate) mod neighbours;
pub(crate) mod numbers;
pub(crate) mod parse;
pub(crate) mod picture;
pub(crate) mod report;
mod report_json;
pub(crate) mod summary;
pub(crate) mod text;
pub(crate) mod transfer;
