//! Carries out the recorder's orders in the watched program.

use std::ffi::{CString, c_char, c_int, c_void};
use std::io::{self, BufReader, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use crate::wire::{self, take_bytes, take_word};

pub const RTLD_LAZY: c_int = 1;
pub const RTLD_NOLOAD: c_int = 4;
const MSG_NOSIGNAL: c_int = 0x4000;
const EFAULT: i32 = 14;
const PAGE: usize = 4096;

unsafe extern "C" {
    pub fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    pub fn dlsym(library: *mut c_void, name: *const c_char) -> *mut c_void;
    fn send(socket: c_int, bytes: *const u8, length: usize, flags: c_int) -> isize;
}

/// Sends memory until it ends or cannot be read, and gives the count. The kernel does the reading, so a bad address
/// is an error and not a crash.
fn send_memory(stream: &UnixStream, address: usize, length: usize) -> io::Result<usize> {
    let (mut sent, mut is_careful) = (0, false);
    while sent < length {
        let at = address.wrapping_add(sent);
        let part = (length - sent).min(if is_careful { PAGE - at % PAGE } else { 1 << 24 });
        // SAFETY: the kernel checks the address.
        match unsafe { send(stream.as_raw_fd(), at as *const u8, part, MSG_NOSIGNAL) } {
            count @ 0.. => sent += count as usize,
            _ => match io::Error::last_os_error() {
                error if error.kind() == io::ErrorKind::Interrupted => {}
                error if error.raw_os_error() != Some(EFAULT) => return Err(error),
                _ if is_careful => break,
                _ => is_careful = true,
            },
        }
    }
    Ok(sent)
}

fn send_bytes(stream: &UnixStream, bytes: &[u8]) -> io::Result<()> {
    send_memory(stream, bytes.as_ptr() as usize, bytes.len()).map(drop)
}

/// A function of the driver, or of the C library. Gives the answer.
fn call(orders: &mut impl Read) -> io::Result<Vec<u8>> {
    type Function = unsafe extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> u64;
    let name = CString::new(take_bytes(orders)?)?;
    let (mut words, mut buffers) = ([0; wire::MOST_ARGUMENTS], Vec::new());
    for word in words.iter_mut().take(take_word(orders)? as usize) {
        match take_word(orders)? {
            wire::WORD => *word = take_word(orders)?,
            kind => {
                // `malloc` aligns them for any struct.
                let mut bytes = take_bytes(orders)?;
                *word = bytes.as_mut_ptr() as u64;
                buffers.push((kind, bytes));
            }
        }
    }
    // SAFETY: the recorder names only functions whose arguments are integers and pointers, and spare ones are ignored.
    let result = unsafe {
        let library = match name.as_bytes().starts_with(b"cu") {
            true => dlopen(c"libcuda.so.1".as_ptr(), RTLD_LAZY | RTLD_NOLOAD),
            false => std::ptr::null_mut(),
        };
        let function: Option<Function> = std::mem::transmute(dlsym(library, name.as_ptr()));
        let [a, b, c, d, e, f, g, h] = words;
        function.map_or(wire::NOT_FOUND, |function| function(a, b, c, d, e, f, g, h))
    };
    let mut answer = result.to_le_bytes().to_vec();
    buffers.iter().filter(|(kind, _)| *kind == wire::BUFFER).for_each(|(_, bytes)| answer.extend(bytes));
    Ok(answer)
}

/// Sends the announcement, obeys until it is told to resume, and gives the way to go on.
pub fn obey(stream: &UnixStream, announcement: &[u8]) -> io::Result<u64> {
    send_bytes(stream, announcement)?;
    let orders = &mut BufReader::new(stream);
    loop {
        match take_word(orders)? {
            wire::READ => {
                let (address, length) = (take_word(orders)? as usize, take_word(orders)? as usize);
                let readable = send_memory(stream, address, length)?;
                for start in (readable..length).step_by(PAGE) {
                    send_bytes(stream, &[0; PAGE][..PAGE.min(length - start)])?;
                }
                send_bytes(stream, &readable.to_le_bytes())?;
            }
            wire::WRITE => {
                let (address, word) = (take_word(orders)?, take_word(orders)?);
                // SAFETY: it is where the driver has just stored a handle.
                unsafe { (address as *mut u64).write_unaligned(word) };
            }
            wire::CALL => send_bytes(stream, &call(orders)?)?,
            wire::CALL_QUIETLY => drop(call(orders)?),
            _ => return take_word(orders),
        }
    }
}
