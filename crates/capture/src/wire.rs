//! What the injected library and the recorder say to each other. Both compile this file.
//!
//! The library announces a call, and then carries out the recorder's orders until it is told to resume. Everything is
//! a little-endian 64-bit word, or bytes after a word with their count.

use std::io::{self, Read};

pub const SOCKET_VARIABLE: &str = "TEXELSCOPE_SOCKET";
/// The CUPTI libraries to try, a line each.
pub const CANDIDATES_VARIABLE: &str = "TEXELSCOPE_CUPTI_CANDIDATES";

// An announcement: one of these, then the process, its birth, the thread, whether a runtime call encloses this one,
// the context, its number and the result. The call's name and its parameters follow.
/// In place of a name, it has the reasons why CUPTI cannot be used, if it cannot.
pub const HELLO: u64 = 0;
/// The reason if there was none to try.
pub const NO_CUPTI: &str = "none was found";
pub const ENTER: u64 = 1;
pub const EXIT: u64 = 2;
pub const GOODBYE: u64 = 3;

// Orders.
/// An address and a length. The answer is that many bytes, and then how many of them could be read.
pub const READ: u64 = 0;
/// An address and a word. There is no answer.
pub const WRITE: u64 = 1;
/// A function's name and its arguments. The answer is its result, and then each `BUFFER`.
pub const CALL: u64 = 2;
/// The same with no answer.
pub const CALL_QUIETLY: u64 = 3;
/// One of the ways to go on.
pub const RESUME: u64 = 4;

// Arguments.
pub const WORD: u64 = 0;
/// A pointer to the bytes that follow.
pub const BYTES: u64 = 1;
/// The same, and they are sent back.
pub const BUFFER: u64 = 2;
pub const MOST_ARGUMENTS: usize = 8;
/// `CUDA_ERROR_NOT_FOUND`, which is the result of a function that does not exist.
pub const NOT_FOUND: u64 = 500;

// Ways to go on.
pub const CARRY_ON: u64 = 0;
pub const ANNOUNCE_EXIT: u64 = 1;
/// Launches of this function are of no interest.
pub const IGNORE_FUNCTION: u64 = 2;
pub const FORGET_IGNORED: u64 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Before,
    After,
    /// After, if it has failed.
    Failed,
}

/// When a call is announced, and how many words its parameters take.
pub fn hook(name: &str) -> Option<(When, usize)> {
    use When::*;
    Some(match base_name(name) {
        "cuLaunchKernel" => (Before, 8),
        "cuLaunchCooperativeKernel" => (Before, 7),
        "cuLaunchKernelEx" => (Before, 4),
        "cuGraphLaunch" => (Before, 2),
        "cuModuleUnload" | "cuLibraryUnload" | "cuTexObjectDestroy" | "cuArrayDestroy" => (Before, 1),
        "cuMipmappedArrayDestroy" | "cuMemFree" => (Before, 1),
        "cuCtxDestroy" | "cuDevicePrimaryCtxReset" | "cuDevicePrimaryCtxRelease" => (Before, 0),
        "cuStreamBeginCapture" | "cuStreamBeginCaptureToGraph" => (Before, 0),
        "cuModuleLoad" | "cuModuleLoadData" | "cuModuleLoadDataEx" | "cuModuleLoadFatBinary" => (After, 2),
        "cuLibraryLoadData" | "cuLibraryLoadFromFile" => (After, 8),
        "cuLinkAddData" => (After, 4),
        "cuLinkAddFile" | "cuLinkComplete" => (After, 3),
        "cuLinkDestroy" => (After, 1),
        "cuArrayCreate" | "cuArray3DCreate" | "cuSurfObjectCreate" => (After, 2),
        "cuMipmappedArrayCreate" | "cuMipmappedArrayGetLevel" => (After, 3),
        "cuTexObjectCreate" | "cuMemAllocPitch" | "cudaMalloc3D" | "cudaMemcpy" => (After, 4),
        "cudaMemcpy3D" | "cudaMemcpy3DAsync" | "cudaMemcpy3DPeer" | "cudaMemcpy3DPeerAsync" => (After, 1),
        "cuMemcpy3D" | "cuMemcpy3DAsync" | "cuMemcpy3DPeer" | "cuMemcpy3DPeerAsync" => (After, 1),
        "cuMemcpy2D" | "cuMemcpy2DAsync" | "cuMemcpy2DUnaligned" => (After, 1),
        "cudaMemcpy2D" | "cudaMemcpy2DAsync" => (After, 7),
        "cudaMemcpy2DToArray" | "cudaMemcpy2DToArrayAsync" | "cudaMemcpy2DArrayToArray" => (After, 8),
        "cudaMemcpyToArray" | "cudaMemcpyToArrayAsync" => (After, 6),
        "cudaMemcpyArrayToArray" => (After, 7),
        "cuMemcpyHtoA" | "cuMemcpyHtoAAsync" | "cuMemcpyDtoA" => (After, 4),
        "cuMemcpyAtoA" | "cuGraphAddMemcpyNode" => (After, 5),
        "cuGraphMemcpyNodeSetParams" => (After, 2),
        "cuGraphExecMemcpyNodeSetParams" => (After, 3),
        "cuMemcpy3DBatchAsync" | "cuMemMapArrayAsync" | "cuGraphAddNode" | "cuSurfRefSetArray" => (After, 0),
        "cudaMallocArray" => (Failed, 5),
        "cudaMalloc3DArray" | "cudaMallocMipmappedArray" => (Failed, 6),
        "cudaCreateTextureObject" => (Failed, 4),
        "cudaCreateSurfaceObject" | "cudaDestroyTextureObject" | "cudaGetMipmappedArrayLevel" => (Failed, 0),
        "cudaFreeArray" | "cudaFreeMipmappedArray" => (Failed, 0),
        name if name.starts_with("cudaMemcpy") || name.starts_with("cuMemcpy") => (Failed, 0),
        _ => return None,
    })
}

/// Without a version, or the mark of a per-thread default stream.
pub fn base_name(name: &str) -> &str {
    name.split('_').next().unwrap_or(name)
}

pub fn put_word(message: &mut Vec<u8>, word: u64) {
    message.extend(word.to_le_bytes());
}

pub fn put_bytes(message: &mut Vec<u8>, bytes: &[u8]) {
    put_word(message, bytes.len() as u64);
    message.extend(bytes);
}

pub fn take_word(from: &mut impl Read) -> io::Result<u64> {
    let mut word = [0; 8];
    from.read_exact(&mut word)?;
    Ok(u64::from_le_bytes(word))
}

pub fn take_bytes(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let (length, mut bytes) = (take_word(from)?, Vec::new());
    from.take(length).read_to_end(&mut bytes)?;
    if bytes.len() as u64 == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}
