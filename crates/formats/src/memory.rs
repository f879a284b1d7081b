//! How much memory is free.

use crate::volume::Buffer;

/// What the system and the container could give without swapping. Only Linux says.
pub fn available() -> Option<u64> {
    let number = |text: &str| text.split_whitespace().next()?.parse::<u64>().ok();
    let read = |path| std::fs::read_to_string(path).ok();
    let free = number(read("/proc/meminfo")?.split_once("MemAvailable:")?.1)? << 10;
    Some(free.min(read("/sys/fs/cgroup/memory.max").and_then(|limit| number(&limit)).unwrap_or(u64::MAX)))
}

/// Has large buffers checked against that, which the core cannot read. All work starts with a file or a back end, so
/// both call this.
pub fn guard_buffers() {
    Buffer::limit_by(available);
}
