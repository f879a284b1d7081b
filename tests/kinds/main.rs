//! Every kind of texture and fetch, against recorded hardware.

mod commands;
mod library;
mod recorded;
