//! A file or folder that is being opened. A gzip wrapper around any format is removed here.

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::bytes::{self, Bytes, Decoded, FileReader, Stream};
use super::text::{self, LineFeeds};
use crate::encoding::decode;
use crate::error::{Error, Result};

const HEAD_BYTES: usize = 8192;

pub struct Input {
    pub path: PathBuf,
    /// The first bytes of the content, for recognising it. Empty for a folder.
    pub head: Vec<u8>,
    pub is_gzip: bool,
    file: Option<Arc<File>>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_as(path, false)
    }

    pub fn open_as(path: &Path, is_raw: bool) -> Result<Self> {
        let mut input = Self { path: path.to_owned(), head: Vec::new(), is_gzip: false, file: None };
        if !path.is_dir() {
            let file = bytes::open_file(path)?;
            let mut magic = [0; 3];
            input.is_gzip = file.read_at(0, &mut magic).is_ok() && magic == bytes::GZIP_MAGIC;
            input.file = Some(file);
            let mut head = vec![0; HEAD_BYTES];
            let mut length = bytes::read_up_to(&mut input.stream()?, &mut head);
            // Raw values can begin like gzip by chance.
            if length.is_err() && is_raw {
                input.is_gzip = false;
                length = bytes::read_up_to(&mut input.stream()?, &mut head);
            }
            let length = length?;
            head.truncate(length);
            input.head = head;
        }
        Ok(input)
    }

    pub fn is_folder(&self) -> bool {
        self.file.is_none()
    }

    /// The file as it is on disk, gzip wrapper and all.
    pub fn file(&self) -> Result<Arc<File>> {
        self.file.clone().ok_or_else(|| Error::invalid("this is a folder", "Name the file inside it"))
    }

    fn stream(&self) -> Result<Stream> {
        let file = self.file()?;
        Ok(if self.is_gzip { bytes::gunzip(file, 0) } else { Box::new(FileReader { file, offset: 0 }) })
    }

    /// The content from its start, for parsing lines of text.
    pub fn reader(&self) -> Result<BufReader<LineFeeds<Stream>>> {
        Ok(LineFeeds::over(self.stream()?, &self.head))
    }

    /// The head as text, for recognising lines.
    pub fn head_text(&self) -> String {
        let head = decode(&self.head);
        if text::has_bare_returns(&self.head) { head.replace('\r', "\n") } else { head.into_owned() }
    }

    /// The content from its start, byte for byte.
    pub fn binary_reader(&self) -> Result<BufReader<Stream>> {
        Ok(BufReader::with_capacity(1 << 16, self.stream()?))
    }

    /// The content, for positioned reads.
    pub fn bytes(&self) -> Result<Arc<dyn Bytes>> {
        let file = self.file()?;
        Ok(if self.is_gzip { Arc::new(Decoded::gzip(file, 0)?) } else { file })
    }
}
