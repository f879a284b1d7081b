//! Starts a program under the recorder.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};

use super::Capture;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Where to keep the capture. An earlier capture there is replaced once the program has started.
    pub output: Option<PathBuf>,
    /// Whether any other file may be replaced too.
    pub replace: bool,
    /// Only kernels whose names contain this, in which `*` stands for anything.
    pub kernel: Option<String>,
    /// Only so many launches of each kernel, each by itself.
    pub launches: Option<u64>,
}

/// A program that is being watched.
pub struct Recorder {
    /// Wait for it, or kill it, and then call [`Self::finish`].
    pub program: Child,
    /// Where CUPTI was looked for in vain. The program runs all the same, and the capture says what to do.
    pub obstacle: Option<String>,
    #[cfg(target_os = "linux")]
    session: texelscope_capture::watch::Session,
    path: PathBuf,
    /// It removes a capture that is not to be kept.
    _temporary: tempfile::TempPath,
}

#[cfg(target_os = "linux")]
impl Recorder {
    /// The program's input, output and working folder are as the caller has set them.
    pub fn start(mut program: Command, options: &RunOptions) -> Result<Self> {
        use texelscope_capture::watch::{Selection, Session, cupti};

        let file = new_file(options)?;
        let words = [program.get_program()].into_iter().chain(program.get_args());
        let words = words.map(|word| word.to_string_lossy().into_owned()).collect();
        let selection = Selection { kernel: options.kernel.clone(), launches: options.launches };
        let (session, search) =
            (Session::start(file.as_file().try_clone()?, words, selection)?, cupti::search(program.get_program()));
        let obstacle = search.found.is_empty().then(|| {
            let places: Vec<_> = search.places.iter().map(|place| place.display().to_string()).collect();
            format!(
                "Nothing can be recorded without NVIDIA's CUPTI, and no libcupti.so is under {}.",
                places.join(", ")
            )
        });
        session.prepare(&mut program, &search.found);
        unblock_signals(&mut program);
        let program = match program.spawn() {
            Ok(program) => program,
            Err(error) => {
                session.finish(None).ok();
                return Err(cannot_start(error, program.get_program().as_ref()));
            }
        };
        let mut temporary = file.into_temp_path();
        // The program is running by now, so a capture that cannot take its place stays beside it.
        let kept = options.output.clone().filter(|output| std::fs::rename(&temporary, output).is_ok());
        temporary.disable_cleanup(options.output.is_some());
        Ok(Self { program, obstacle, session, path: kept.unwrap_or(temporary.to_path_buf()), _temporary: temporary })
    }

    /// Completes the file, and opens it.
    pub fn finish(self, status: ExitStatus) -> Result<Capture> {
        use std::os::unix::process::ExitStatusExt;

        use super::Ending;

        let ending = status.code().map(Ending::Status).or(status.signal().map(Ending::Signal));
        if let Some(message) = self.obstacle.filter(|_| !self.session.has_watched()) {
            self.session.gap("cupti-missing", &message, texelscope_capture::watch::cupti::INSTALL);
        }
        self.session.finish(ending).map_err(|error| error.in_file(&self.path))?;
        Capture::open(&self.path)
    }
}

#[cfg(not(target_os = "linux"))]
impl Recorder {
    pub fn start(_: Command, _: &RunOptions) -> Result<Self> {
        Err(Error::unsupported("recording on this system", "Record on Linux, and open the capture here"))
    }

    pub fn finish(self, _: ExitStatus) -> Result<Capture> {
        Capture::open(&self.path)
    }
}

impl Recorder {
    /// The capture, which opens at any moment.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

#[cfg(target_os = "linux")]
fn new_file(options: &RunOptions) -> Result<tempfile::NamedTempFile> {
    let Some(output) = &options.output else {
        return tempfile::Builder::new()
            .prefix("texelscope-")
            .tempfile()
            .map_err(|error| Error::from(error).in_file(&std::env::temp_dir()));
    };
    let folder = output.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
    let file = match output.metadata() {
        Ok(found) if !found.is_file() => Err(Error::invalid("this is not an ordinary file", "Choose another name")),
        Ok(found) if found.len() > 0 && !options.replace && !super::is_capture(output) => Err(Error::Exists),
        _ if !folder.is_dir() => {
            Err(Error::invalid(format!("there is no folder {}", folder.display()), "Create it first"))
        }
        _ if output.as_os_str().as_encoded_bytes().ends_with(b"/") => {
            Err(Error::invalid("this is not a file name", "Name the capture"))
        }
        _ => {
            let usual = std::os::unix::fs::PermissionsExt::from_mode(0o666);
            tempfile::Builder::new().prefix(".texelscope-").permissions(usual).tempfile_in(folder).map_err(Error::from)
        }
    };
    file.map_err(|error| error.in_file(output))
}

#[cfg(target_os = "linux")]
fn cannot_start(error: std::io::Error, program: &Path) -> Error {
    let fix = match error.kind() {
        std::io::ErrorKind::NotFound if program.is_file() && program.components().count() == 1 => {
            format!("Write it as ./{}", program.display())
        }
        std::io::ErrorKind::NotFound => "Check its name and its path".into(),
        _ => "Check that it is a program that you may run".into(),
    };
    Error::invalid(format!("{} cannot be started: {error}", program.display()), fix)
}

/// The executable blocks signals to wait for them on one thread, and a program would inherit that.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "there is no safe way to set a child's signal mask")]
fn unblock_signals(program: &mut Command) {
    use std::os::unix::process::CommandExt;

    // SAFETY: setting the mask is one system call, which is allowed between fork and exec.
    unsafe { program.pre_exec(|| Ok(nix::sys::signal::SigSet::empty().thread_set_mask()?)) };
}
