//! `resample` and `regrid`.

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use pythonize::{depythonize, pythonize};
use texelscope::Error;
use texelscope::bindings::{self, Like, Part, Regridding};

use crate::buffers::{Writable, host_array};
use crate::dlpack::card_array;
use crate::errors::{all_worded, caught};
use crate::threads::{self, Cores};

/// Whatever has a part for each axis has x first.
#[pyclass(frozen)]
pub struct Resampling(bindings::Resampling);

#[pymethods]
impl Resampling {
    #[new]
    fn new(
        py: Python,
        size: [usize; 3],
        is_absent: [bool; 3],
        channels: usize,
        dtype: &str,
        options: &Bound<PyAny>,
    ) -> PyResult<Self> {
        let options = depythonize(options)?;
        threads::run(py, Cores::All, |_| bindings::Resampling::new(size, is_absent, channels, dtype, &options))
            .map(Self)
    }

    #[getter]
    fn size(&self) -> [usize; 3] {
        self.0.output().size.to_array()
    }

    #[getter]
    fn dtype(&self) -> &'static str {
        self.0.output().dtype.name()
    }

    #[getter]
    fn source_dtype(&self) -> &'static str {
        self.0.source().dtype.name()
    }

    #[getter]
    fn notes(&self) -> Vec<String> {
        all_worded(self.0.notes())
    }

    fn needs(&self, part: &Bound<PyAny>) -> PyResult<[Vec<(usize, usize)>; 3]> {
        let part = depythonize(part)?;
        caught(|| Ok(self.0.needs(part)))
    }

    fn run(&self, py: Python, array: &Bound<PyAny>, out: &Bound<PyAny>, part: &Bound<PyAny>) -> PyResult<Vec<String>> {
        let (array, mut out) = (host_array(array, self.source_dtype())?, Writable::new(out)?);
        let part: Option<Part> = depythonize(part)?;
        let cores = if part.is_some() { Cores::One } else { Cores::All };
        Ok(all_worded(&threads::run(py, cores, |progress| self.0.run(&array, part, out.bytes(), progress))?))
    }

    /// `allocate` takes a number of bytes, and gives their address.
    #[allow(unsafe_code, reason = "a card's memory is known only by its address")]
    fn run_on_card(
        &self,
        py: Python,
        arrays: [Bound<PyCapsule>; 2],
        part: &Bound<PyAny>,
        stream: usize,
        allocate: Py<PyAny>,
    ) -> PyResult<Vec<String>> {
        let (from, to, part) = (card_array(&arrays[0])?, card_array(&arrays[1])?, depythonize(part)?);
        // The library's own exception says more about its memory than ours could.
        let refusal = Arc::new(Mutex::new(None));
        let kept = refusal.clone();
        let allocate = Arc::new(move |bytes: usize| {
            Python::attach(|py| allocate.call1(py, (bytes,))?.extract::<u64>(py)).map_err(|error| {
                *kept.lock().unwrap_or_else(PoisonError::into_inner) = Some(error);
                Error::Cancelled
            })
        });
        // It stays on this thread, which a per-thread default stream belongs to, and it only queues work.
        // SAFETY: DLPack describes the arrays, and the package passes their own library's stream and allocator.
        let notes = py.detach(|| caught(|| unsafe { self.0.run_on_card([&from, &to], part, stream, allocate) }));
        let refusal = refusal.lock().unwrap_or_else(PoisonError::into_inner).take();
        refusal.map_or(notes, Err).map(|notes| all_worded(&notes))
    }
}

/// The output's description, and a resampling for each of its variables that needs one.
#[pyfunction]
pub fn plan_regridding<'py>(
    py: Python<'py>,
    source: &Bound<PyAny>,
    like: &Bound<PyAny>,
    names: Vec<String>,
    options: &Bound<PyAny>,
) -> PyResult<(Bound<'py, PyAny>, Vec<Option<Resampling>>)> {
    let (source, like, options) = (depythonize(source)?, depythonize::<Option<Like>>(like)?, depythonize(options)?);
    let mut planned = threads::run(py, Cores::All, |_| Regridding::new(&source, like.as_ref(), &names, &options))?;
    planned.described.notes = all_worded(&planned.described.notes);
    Ok((pythonize(py, &planned.described)?, planned.resamplings.into_iter().map(|own| own.map(Resampling)).collect()))
}
