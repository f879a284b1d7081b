//! Errors as Python's exceptions, and messages in the names of Python's arguments.

use std::io::ErrorKind;

use pyo3::exceptions::{PyFileNotFoundError, PyMemoryError, PyOSError, PyPermissionError};
use pyo3::prelude::*;
use serde_json::Value;
use texelscope::Error;
use texelscope_core::setting::{Setting, reword};

pyo3::import_exception!(texelscope._errors, ArgumentError);
pyo3::import_exception!(texelscope._errors, CudaError);
pyo3::import_exception!(texelscope._errors, FileError);
pyo3::import_exception!(texelscope._errors, InternalError);

pub fn raised(error: Error) -> PyErr {
    let message = worded(&error.to_string());
    match error.cause() {
        Error::Io(cause) if cause.kind() == ErrorKind::NotFound => PyFileNotFoundError::new_err(message),
        Error::Io(cause) if cause.kind() == ErrorKind::PermissionDenied => PyPermissionError::new_err(message),
        Error::Io(_) => PyOSError::new_err(message),
        Error::Invalid { .. } | Error::Refused { .. } | Error::Choice { .. } => ArgumentError::new_err(message),
        Error::Unsupported { .. } if !matches!(error, Error::File { .. }) => ArgumentError::new_err(message),
        Error::Cuda { .. } => CudaError::new_err(message),
        Error::OutOfMemory { .. } => PyMemoryError::new_err(message),
        Error::Internal { .. } | Error::Cancelled => InternalError::new_err(message),
        _ => FileError::new_err(message),
    }
}

/// Left to itself, PyO3 raises what `except Exception` does not catch.
pub fn caught<T>(work: impl FnOnce() -> texelscope::Result<T>) -> PyResult<T> {
    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal { cause: format!("Texelscope failed: {}", text.unwrap_or("a panic")) })
    });
    result.map_err(raised)
}

pub fn worded(message: &str) -> String {
    let message = reword(message, argument);
    // What the command line's own parser says of a value, such as: invalid value 'x' for '--lod-bias <B>': ...
    let Some((_, parser)) = message.split_once("its options cannot be read: ") else { return message };
    let parser = parser.rsplit_once(". Correct them").map_or(parser, |(cause, _)| cause);
    let named = parser
        .split_once(" for '--")
        .and_then(|(_, rest)| rest.split_once("': "))
        .map(|(flag, cause)| format!("{}: {cause}", flag.split(' ').next().unwrap_or_default().replace('-', "_")));
    named.unwrap_or_else(|| parser.to_owned())
}

pub fn all_worded(notes: &[String]) -> Vec<String> {
    notes.iter().map(|note| worded(note)).collect()
}

/// For JSON in which no text comes from a file.
pub fn word_texts(value: &mut Value) {
    match value {
        Value::String(text) => *text = worded(text),
        Value::Array(items) => items.iter_mut().for_each(word_texts),
        Value::Object(fields) => fields.values_mut().for_each(word_texts),
        _ => {}
    }
}

fn argument(setting: Setting, value: Option<&str>) -> String {
    let name = match setting {
        Setting::VARIABLE => "var",
        Setting::AXES => "axes",
        Setting::RAW => "raw",
        Setting::ENDIAN => "endian",
        Setting::SKIP => "skip",
        Setting::SELECT => "select",
        Setting::PERMUTE => "permute",
        Setting::SOURCE_SPACING => "source_spacing",
        Setting::SOURCE_AXIS => "source_axis",
        Setting::EXTENT => "extent",
        Setting::PITCH => "pitch",
        Setting::SLICE_HEIGHT => "slice_height",
        Setting::REINTERPRET => "reinterpret",
        Setting::FORMAT => "format",
        Setting::KIND => "kind",
        Setting::STORAGE => "storage",
        Setting::API => "api",
        Setting::SIZE | Setting::RESIZE_B => "shape",
        Setting::SCALE => "scale",
        Setting::SPACING => "spacing",
        Setting::ROTATE => "rotate",
        Setting::MATRIX => "matrix",
        Setting::LIKE | Setting::LIKE_A => "like",
        Setting::AXIS => "axis",
        Setting::METHOD => "method",
        Setting::DTYPE => "dtype",
        Setting::FRAME => "frame",
        Setting::FILL => "fill",
        Setting::VARIABLES => "vars",
        Setting::ALLOW_OVERRUN => return "allow_overrun=True".into(),
        Setting::NAN_OUTSIDE => return "nan_outside=True".into(),
        Setting::ON_CPU => return "backend=\"cpu\"".into(),
        Setting::INFO => return "print(dataset.coords)".into(),
        Setting::SAVE_ONE => return "like=dataset[NAME]".into(),
        Setting::PERMUTE_B => return "transpose".into(),
        Setting::DEVICES => return "`texelscope devices`".into(),
        Setting::RESAMPLE => return "the command `texelscope resample`".into(),
        Setting::STRAIGHTEN => return "the command `texelscope resample --straighten`".into(),
        Setting::REPLACE => return "the command's --force".into(),
        Setting::HEADER => return "`texelscope code --for dump-header`".into(),
    };
    match value {
        Some(value) if value.parse::<f64>().is_ok() => format!("{name}={value}"),
        Some(value) => format!("{name}=\"{value}\""),
        None => format!("{name}="),
    }
}
