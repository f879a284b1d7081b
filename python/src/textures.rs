//! `Texture`.

use std::path::PathBuf;

use pyo3::buffer::{Element, PyBuffer};
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict};
use pythonize::pythonize;
use texelscope::bindings::{Fetches, Uploaded};

use crate::buffers::host_array;
use crate::errors::{all_worded, word_texts, worded};
use crate::threads::{self, Cores};

/// It is `None` only while it is dropped.
#[pyclass(frozen)]
pub struct Texture(Option<Uploaded>);

impl Texture {
    fn uploaded(&self) -> &Uploaded {
        self.0.as_ref().expect("it has not been dropped")
    }
}

impl Drop for Texture {
    /// Freeing binds the card's context, which must not become the caller's.
    fn drop(&mut self) {
        if let Some(uploaded) = self.0.take().filter(Uploaded::is_on_gpu) {
            // An array that it borrows is released last, on this thread, which has the GIL.
            let _kept = uploaded.host_values();
            std::thread::Builder::new().spawn(move || drop(uploaded)).map(|thread| thread.join()).ok();
        }
    }
}

fn fetches(count: usize, columns: &Bound<PyDict>) -> PyResult<Fetches> {
    fn column<T: Element>(columns: &Bound<PyDict>, name: &str) -> PyResult<Vec<T>> {
        columns.get_item(name)?.map_or(Ok(Vec::new()), |own| PyBuffer::get(&own)?.to_vec(columns.py()))
    }
    Ok(Fetches {
        count,
        points: column(columns, "points")?,
        index: column(columns, "index")?,
        layer: column(columns, "layer")?,
        lod: column(columns, "lod")?,
        dx: column(columns, "dx")?,
        dy: column(columns, "dy")?,
        gather: columns.get_item("gather")?.map(|own| own.extract()).transpose()?,
    })
}

#[pymethods]
impl Texture {
    /// Each level is an array and the name of its type.
    #[staticmethod]
    fn of_arrays(py: Python, levels: Vec<(Bound<PyAny>, String)>, words: Vec<String>) -> PyResult<Self> {
        let levels = levels.iter().map(|(array, dtype)| host_array(array, dtype)).collect::<PyResult<Vec<_>>>()?;
        Ok(Self(Some(threads::run(py, Cores::All, |_| Uploaded::of_arrays(&levels, &words))?)))
    }

    #[staticmethod]
    fn of_files(py: Python, levels: Vec<PathBuf>, words: Vec<String>) -> PyResult<Self> {
        let levels: Vec<_> = levels.iter().map(PathBuf::as_path).collect();
        Ok(Self(Some(threads::run(py, Cores::All, |_| Uploaded::of_files(&levels, &words))?)))
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        all_worded(&self.uploaded().notes)
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let own = self.uploaded().descriptor();
        let described = serde_json::json!({
            "kind": own.kind.name(),
            "storage": own.storage.name(),
            "size": own.size.to_array(),
            "levels": own.levels,
            "format": own.packing.map_or(own.setup.format.name(), |packing| packing.name()),
            "channels": own.setup.channels,
            "coordinates": own.kind.coordinates(),
            "backend": if self.uploaded().is_on_gpu() { "cuda" } else { "cpu" },
        });
        Ok(pythonize(py, &described)?)
    }

    /// The bits, the name of their type, and how many values each fetch has.
    fn fetch<'py>(
        &self,
        py: Python<'py>,
        count: usize,
        columns: &Bound<PyDict>,
    ) -> PyResult<(Bound<'py, PyByteArray>, &'static str, usize)> {
        let fetches = fetches(count, columns)?;
        let (bits, dtype, channels) = threads::run(py, Cores::All, |_| self.uploaded().fetch(&fetches))?;
        Ok((PyByteArray::new(py, bytemuck::cast_slice(&bits)), dtype.name(), channels))
    }

    fn explain<'py>(&self, py: Python<'py>, columns: &Bound<PyDict>) -> PyResult<(Bound<'py, PyAny>, String)> {
        let fetches = fetches(1, columns)?;
        let (mut json, text) = threads::run(py, Cores::All, |_| self.uploaded().explain(&fetches))?;
        word_texts(&mut json);
        Ok((pythonize(py, &json)?, worded(&text)))
    }
}
