//! Where an export goes, and whether it can fit there.

use std::path::{Path, PathBuf};

use crate::formats::{Container, DEFLATE_RATIO, Writer, folder_of};
use crate::grid::{Grid, Target};
use crate::volume::{Buffer, DataType, Header, Size};
use crate::{Error, Result};

pub(super) struct Destination {
    pub writer: &'static Writer,
    pub path: PathBuf,
    compresses: bool,
}

impl Destination {
    pub fn new(path: &Path) -> Result<Self> {
        let writer = Writer::for_path(path).map_err(|error| error.in_file(path))?;
        Ok(Self { writer, path: path.to_owned(), compresses: writer.compresses(path) })
    }

    pub fn of_container(container: Container, path: &Path, compresses: bool) -> Self {
        Self { writer: container.writer(), path: path.to_owned(), compresses }
    }

    pub fn holds(&self, dtype: DataType) -> bool {
        (self.writer.storage)(&Header::new(Size::new(1, 1, 1), dtype)).dtype == dtype
    }

    /// Refuses an absurd size before its tables take time and memory.
    pub fn check_foreseen(&self, source: &Header, grid: &Grid) -> Result<()> {
        Target::foreseen_size(source, grid)
            .map(|size| self.check_room(&Header::new(size, DataType::U8)))
            .transpose()
            .map(drop)
    }

    /// Refuses an output that cannot fit, and gives a note for one that may not.
    pub fn check_room(&self, output: &Header) -> Result<Option<String>> {
        let note = self.check_bytes(output.total_bytes())?;
        // Writers take whole slices. Asking now keeps one that cannot be had from ending the process later.
        Buffer::zeroed(output.slice_bytes().saturating_mul(2)).map_err(|error| error.in_file(&self.path))?;
        Ok(note)
    }

    pub fn check_bytes(&self, bytes: u64) -> Result<Option<String>> {
        let free = self.free_space().unwrap_or(u64::MAX);
        // No format here compresses better than deflate's best.
        let least = bytes / if self.compresses { DEFLATE_RATIO } else { 1 };
        if free < least {
            let cause = format!("the output needs at least {least} bytes, and the disk has {free} free");
            return Err(Error::no_room(cause, "Use a smaller grid or type, or another disk").in_file(&self.path));
        }
        Ok((free < bytes).then(|| format!("its {bytes} bytes must compress to fit the {free} that the disk has free")))
    }

    /// `None` on a disk that does not say, as some network ones report no size at all.
    fn free_space(&self) -> Option<u64> {
        let disk = fs4::statvfs(folder_of(&self.path)).ok();
        disk.filter(|disk| disk.total_space() > 0).map(|disk| disk.available_space())
    }
}
