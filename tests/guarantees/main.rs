//! What Texelscope promises whatever the input, the disk or the version. It is one program, since each takes long to link.

mod api;
mod captures;
mod cycles;
mod faults;
mod folder;
mod interface;
mod layers;
mod limits;
mod outputs;
mod sources;
mod text;
mod wording;
