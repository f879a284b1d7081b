//! Every kind of texture and fetch, against recorded hardware.

mod library;
mod recorded;
