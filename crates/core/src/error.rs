//! The one error type. Every message gives the cause, then the fix.

use std::io;
use std::path::{Path, PathBuf};

use crate::setting::{REPLACE, VARIABLE};

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and what to do about it. Match on [`Error::cause`], which is never a `File`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// Another error, and the file it is about.
    #[error("{}: {error}", path.display())]
    File { path: PathBuf, error: Box<Error> },
    /// The operating system refused.
    #[error("{}", describe_io(.0))]
    Io(#[source] io::Error),
    /// The file breaks its format's rules.
    #[error("{cause}. The file is damaged: copy it or write it again")]
    Damaged { cause: String },
    /// The file ends before its data does.
    #[error("the data is cut short: {needed} bytes are needed and {found} are there. Copy or download the file again")]
    Truncated { needed: u64, found: u64 },
    /// A part of the file is lacking, or another file that it needs, and no count of bytes can be given.
    #[error("{cause}. {fix}")]
    Incomplete { cause: String, fix: String },
    /// The parts of a file, or the files of a series, contradict each other, or describe no possible volume.
    #[error("{cause}. {fix}")]
    Inconsistent { cause: String, fix: String },
    /// The file was changed, replaced or removed while it was open. Opening it again may work.
    #[error("{cause}. {fix}")]
    Changed { cause: String, fix: String },
    /// The file is sound, but uses something that is not implemented.
    #[error("{feature} is not supported. {fix}")]
    Unsupported { feature: String, fix: String },
    /// No format claims the file.
    #[error("this is not a volume format that Texelscope knows. {fix}")]
    Unrecognised { fix: String },
    /// The file can be read, but holds no volume.
    #[error("{cause}. {fix}")]
    NoVolume { cause: String, fix: String },
    /// A container holds several volumes, and none of them was named.
    #[error("{cause}. Choose one with {}: {}", VARIABLE, choices.join(", "))]
    Choice { cause: String, choices: Vec<String> },
    /// An option or argument makes no sense, alone or for this volume.
    #[error("{cause}. {fix}")]
    Invalid { cause: String, fix: String },
    /// CUDA's runtime refuses this set-up with the error `name`.
    #[error("CUDA refuses this ({name}): {cause}. {fix}")]
    Refused { name: &'static str, cause: String, fix: String },
    /// The CUDA driver is absent, or one of its calls failed.
    #[error("{cause}. {fix}")]
    Cuda { cause: String, fix: String },
    /// The host has too little memory.
    #[error("{bytes} bytes of memory are not available. Use a smaller volume or a narrower type")]
    OutOfMemory { bytes: u64 },
    /// The output's disk is too small for it, or the temporary folder cannot take an unpacked input.
    #[error("{cause}. {fix}")]
    NoRoom { cause: String, fix: String },
    /// A fault in Texelscope itself, such as a thread that has died.
    #[error("{cause}. Please report this")]
    Internal { cause: String },
    /// The output exists, and replacing it was not allowed.
    #[error("it already exists. Choose another name, or replace it with {}", REPLACE)]
    Exists,
    /// The caller asked for the work to stop.
    #[error("cancelled; nothing was written")]
    Cancelled,
}

impl From<io::Error> for Error {
    /// A reader can only fail with an `io::Error`, so one of ours may be inside.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(Self::Io)
    }
}

impl Error {
    #[doc(hidden)]
    pub fn damaged(cause: impl ToString) -> Self {
        Self::Damaged { cause: cause.to_string() }
    }

    #[doc(hidden)]
    pub fn unsupported(feature: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Unsupported { feature: feature.into(), fix: fix.into() }
    }

    #[doc(hidden)]
    pub fn invalid(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Invalid { cause: cause.into(), fix: fix.into() }
    }

    #[doc(hidden)]
    pub fn incomplete(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Incomplete { cause: cause.into(), fix: fix.into() }
    }

    #[doc(hidden)]
    pub fn inconsistent(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Inconsistent { cause: cause.into(), fix: fix.into() }
    }

    #[doc(hidden)]
    pub fn changed(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Changed { cause: cause.into(), fix: fix.into() }
    }

    #[doc(hidden)]
    pub fn no_volume(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::NoVolume { cause: cause.into(), fix: fix.into() }
    }

    #[doc(hidden)]
    pub fn no_room(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::NoRoom { cause: cause.into(), fix: fix.into() }
    }

    /// Names the file, unless one closer to the fault is already named.
    #[doc(hidden)]
    pub fn in_file(self, path: &Path) -> Self {
        match self {
            Self::File { .. } | Self::Cancelled | Self::Cuda { .. } => self,
            error => Self::File { path: path.to_owned(), error: Box::new(error) },
        }
    }

    /// The error itself, without the file's name.
    pub fn cause(&self) -> &Self {
        match self {
            Self::File { error, .. } => error.cause(),
            error => error,
        }
    }
}

fn describe_io(error: &io::Error) -> String {
    use io::ErrorKind::*;
    match error.kind() {
        NotFound => "there is no such file or folder. Check the path".into(),
        PermissionDenied | ReadOnlyFilesystem => format!("{error}. Check its permissions, or use another folder"),
        StorageFull | QuotaExceeded => "the disk is full. Free some space, or write to another disk".into(),
        FileTooLarge => "the disk does not allow so large a file. Write to another disk, or write .zarr".into(),
        OutOfMemory => "there is too little memory. Close other programs, or use a smaller volume".into(),
        UnexpectedEof => "the file is cut short. Copy or download it again".into(),
        InvalidData | InvalidInput => format!("{error}. The file may be damaged: copy it or write it again"),
        _ => format!("{error}. Check the path and the disk, and try again"),
    }
}
