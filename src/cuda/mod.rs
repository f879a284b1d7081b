//! Owning handles for a card's arrays, texture objects and launches, through the driver API.

#![allow(unsafe_code, reason = "the driver's arrays, texture objects and launches have no safe wrapper")]

mod device;
mod driver;
mod handles;
mod lent;
mod precise;
mod queue;
mod reduce;
mod requests;
mod resource;
mod staging;
mod stopwatch;
mod texture;

pub use device::DeviceInfo;
pub(crate) use device::{Device, device_count};
pub(crate) use lent::{Beyond, Counts, Finish, Lent, Strided};
pub(crate) use precise::Brick;
pub(crate) use queue::Allocate;
pub(crate) use reduce::Tally;
pub(crate) use resource::Resource;
pub(crate) use resource::format_of;
