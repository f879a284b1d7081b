//! The library that CUDA's driver loads into a watched program. It announces calls to the recorder and carries out
//! its orders, and decides nothing itself. If the recorder goes away, it falls silent and the program runs on.

mod orders;
#[path = "../src/wire.rs"]
mod wire;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::os::fd::{FromRawFd, IntoRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::{env, process, ptr, slice, time};

use orders::{RTLD_LAZY, RTLD_NOLOAD, dlopen, dlsym};
use wire::When;

const DRIVER: u32 = 1;
const RUNTIME: u32 = 2;
/// More callbacks than either API has.
const IDS: u32 = 2048;

unsafe extern "C" {
    fn atexit(handler: extern "C" fn()) -> c_int;
    fn dlerror() -> *const c_char;
    fn __errno_location() -> *mut c_int;
    safe fn pthread_self() -> u64;
}

/// `CUpti_CallbackData`, as far as it is used.
#[repr(C)]
struct CallbackData {
    is_exit: u32,
    name: *const c_char,
    parameters: *const u64,
    result: *const u32,
    symbol: *const c_char,
    context: u64,
    context_number: u32,
}

struct Recorder {
    socket: std::ffi::OsString,
    process: u32,
    /// It tells apart programs that have had the same process number.
    birth: u64,
}

static RECORDER: OnceLock<Recorder> = OnceLock::new();
static IS_GONE: AtomicBool = AtomicBool::new(false);
static IDLE: Mutex<Vec<UnixStream>> = Mutex::new(Vec::new());
static IGNORED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());

// None of these has a destructor, so they still work while the program exits.
thread_local! {
    /// The recorder's own calls to the driver call back too.
    static IS_OBEYING: Cell<bool> = const { Cell::new(false) };
    static RUNTIME_DEPTH: Cell<u32> = const { Cell::new(0) };
    /// The callback whose exit the recorder waits for, and the connection on which it does.
    static AWAITED: Cell<Option<(u32, RawFd)>> = const { Cell::new(None) };
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives the way to go on. `call` is the context, its number and the result.
fn announce(kind: u64, id: u32, call: [u64; 3], name: &[u8], parameters: &[u64]) -> Option<u64> {
    // A forked child shares its parent's connections, and cannot use CUDA anyway.
    let recorder = RECORDER.get().filter(|it| it.process == process::id() && !IS_GONE.load(Relaxed))?;
    let stream = match AWAITED.take() {
        // SAFETY: it was given up below, and has just been taken from its one holder.
        Some((_, descriptor)) => Some(unsafe { UnixStream::from_raw_fd(descriptor) }),
        None => lock(&IDLE).pop(),
    };
    let mut message = Vec::new();
    let head = [kind, recorder.process.into(), recorder.birth, pthread_self(), (RUNTIME_DEPTH.get() > 0).into()];
    head.into_iter().chain(call).for_each(|word| wire::put_word(&mut message, word));
    wire::put_bytes(&mut message, name);
    wire::put_bytes(&mut message, &parameters.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>());

    IS_OBEYING.set(true);
    let stream = stream.or_else(|| UnixStream::connect(&recorder.socket).ok());
    let way = stream.as_ref().and_then(|stream| orders::obey(stream, &message).ok());
    IS_OBEYING.set(false);
    match (stream, way) {
        (Some(stream), Some(wire::ANNOUNCE_EXIT)) => AWAITED.set(Some((id, stream.into_raw_fd()))),
        (Some(stream), Some(_)) => lock(&IDLE).push(stream),
        (stream, _) => {
            // The program may have closed the descriptor, and be using its number for something else.
            std::mem::forget(stream);
            IS_GONE.store(true, Relaxed);
        }
    }
    way
}

/// # Safety
/// `data` is what CUPTI gave for this callback.
unsafe fn forward(domain: u32, id: u32, data: &CallbackData) -> Option<()> {
    // SAFETY: CUPTI names every call.
    let name = unsafe { CStr::from_ptr(data.name) }.to_str().ok()?;
    let ((when, words), is_exit) = (wire::hook(name)?, data.is_exit != 0);
    if domain == RUNTIME {
        RUNTIME_DEPTH.set(if is_exit { RUNTIME_DEPTH.get().saturating_sub(1) } else { RUNTIME_DEPTH.get() + 1 });
    }
    // SAFETY: at an exit, it points to the call's status.
    let result = if is_exit { unsafe { data.result.as_ref() }.copied()? } else { 0 };
    let is_wanted = match (AWAITED.get(), when) {
        (Some((awaited, _)), _) => is_exit && domain == DRIVER && id == awaited,
        (None, When::Before) => !is_exit,
        (None, When::After) => is_exit,
        (None, When::Failed) => result != 0,
    };
    if !is_wanted || words > 0 && data.parameters.is_null() {
        return None;
    }
    // SAFETY: the hook knows the size of the call's parameters.
    let parameters = if words == 0 { &[] } else { unsafe { slice::from_raw_parts(data.parameters, words) } };
    let function = name.starts_with("cuLaunch").then(|| parameters[usize::from(name.starts_with("cuLaunchKernelEx"))]);
    if !is_exit && function.is_some_and(|function| lock(&IGNORED).contains(&function)) {
        return None;
    }
    let (kind, call) =
        (if is_exit { wire::EXIT } else { wire::ENTER }, [data.context, data.context_number.into(), result.into()]);
    match announce(kind, id, call, name.as_bytes(), parameters)? {
        wire::IGNORE_FUNCTION => lock(&IGNORED).extend(function),
        wire::FORGET_IGNORED => lock(&IGNORED).clear(),
        _ => {}
    }
    Some(())
}

unsafe extern "C" fn callback(_: *mut c_void, domain: u32, id: u32, data: *const CallbackData) {
    if matches!(domain, DRIVER | RUNTIME) && !IS_OBEYING.get() {
        // SAFETY: errno is this thread's own, and these two domains pass a `CUpti_CallbackData`.
        unsafe {
            let errno = *__errno_location();
            forward(domain, id, &*data);
            *__errno_location() = errno;
        }
    }
}

extern "C" fn goodbye() {
    announce(wire::GOODBYE, 0, [0; 3], &[], &[]);
}

/// # Safety
/// `library` is a CUPTI.
unsafe fn subscribe(library: *mut c_void) -> Result<(), String> {
    type Callback = unsafe extern "C" fn(*mut c_void, u32, u32, *const CallbackData);
    type Subscribe = unsafe extern "C" fn(&mut u64, Callback, *mut c_void) -> u32;
    type Name = unsafe extern "C" fn(u32, u32, &mut *const c_char) -> u32;
    type Enable = unsafe extern "C" fn(u32, u64, u32, u32) -> u32;
    // SAFETY: these are the signatures in cupti_callbacks.h, and a missing function becomes `None`.
    unsafe {
        let subscribe: Option<Subscribe> = std::mem::transmute(dlsym(library, c"cuptiSubscribe".as_ptr()));
        let name_of: Option<Name> = std::mem::transmute(dlsym(library, c"cuptiGetCallbackName".as_ptr()));
        let enable: Option<Enable> = std::mem::transmute(dlsym(library, c"cuptiEnableCallback".as_ptr()));
        let ((subscribe, name_of), enable) = subscribe.zip(name_of).zip(enable).ok_or("it is not CUPTI")?;
        let mut subscriber = 0;
        match subscribe(&mut subscriber, callback, ptr::null_mut()) {
            0 => {}
            39 => return Err("a profiler is already using it".into()),
            code => return Err(format!("it refuses with error {code}")),
        }
        for (domain, id) in [DRIVER, RUNTIME].into_iter().flat_map(|domain| (1..IDS).map(move |id| (domain, id))) {
            let mut name = ptr::null();
            let is_named = name_of(domain, id, &mut name) == 0 && !name.is_null();
            if is_named && CStr::from_ptr(name).to_str().ok().and_then(wire::hook).is_some() {
                enable(1, subscriber, domain, id);
            }
        }
    }
    Ok(())
}

/// Gives the reasons if no CUPTI will do.
fn attach() -> Result<(), String> {
    let candidates = env::var(wire::CANDIDATES_VARIABLE).unwrap_or_default();
    // Two copies in one process do not get on, so one that the program has loaded comes first.
    let loaded = ["libcupti.so.13", "libcupti.so.12"].map(|name| (name, RTLD_NOLOAD));
    let mut reasons = Vec::new();
    for (path, flag) in loaded.into_iter().chain(candidates.lines().map(|path| (path, 0))) {
        let name = CString::new(path).unwrap_or_default();
        // SAFETY: the name is a C string, the recorder has looked for CUPTI, and a failed `dlopen` leaves a message.
        let outcome = unsafe {
            match dlopen(name.as_ptr(), RTLD_LAZY | flag) {
                library if !library.is_null() => subscribe(library),
                _ if flag == RTLD_NOLOAD => continue,
                _ => Err(dlerror().as_ref().map_or(String::new(), |it| CStr::from_ptr(it).to_string_lossy().into())),
            }
        };
        let Err(reason) = outcome else { return Ok(()) };
        reasons.push(format!("{path}: {reason}"));
    }
    Err(if reasons.is_empty() { wire::NO_CUPTI.into() } else { reasons.join("; ") })
}

/// The driver calls this while it starts. Any result but 1 could stop the program.
#[unsafe(no_mangle)]
pub extern "C" fn InitializeInjection() -> c_int {
    let Some(socket) = env::var_os(wire::SOCKET_VARIABLE) else { return 1 };
    let birth = time::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    if RECORDER.set(Recorder { socket, process: process::id(), birth }).is_ok() {
        announce(wire::HELLO, 0, [0; 3], attach().err().unwrap_or_default().as_bytes(), &[]);
        // SAFETY: the driver never unloads this library.
        unsafe { atexit(goodbye) };
    }
    1
}
