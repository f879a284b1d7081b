//! Every kind of texture and fetch, against recorded hardware.

mod commands;
mod explaining;
mod library;
mod recorded;
