//! `open`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use texelscope::bindings;

use crate::buffers::Writable;
use crate::errors::all_worded;
use crate::threads::{self, Cores};

#[pyclass(frozen)]
pub struct Reader(bindings::Reader);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, path: PathBuf, words: Vec<String>) -> PyResult<Self> {
        let mut reader = threads::run(py, Cores::All, |_| bindings::Reader::open(&path, &words))?;
        reader.described.notes = all_worded(&reader.described.notes);
        Ok(Self(reader))
    }

    fn describe<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.0.described)?)
    }

    fn read(
        &self,
        py: Python,
        variable: usize,
        frames: Vec<usize>,
        part: &Bound<PyAny>,
        out: &Bound<PyAny>,
    ) -> PyResult<()> {
        let (part, mut out) = (depythonize(part)?, Writable::new(out)?);
        // Readers hold locks while they decode on a pool, so two reads must never share one.
        threads::run(py, Cores::One, |progress| self.0.read(variable, &frames, part, out.bytes(), progress))
    }
}
