"""What differs between NumPy, CuPy and PyTorch. Neither of the last two is imported unless an array is theirs."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError
from ._options import numpy_type


def is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_tensor(value: object) -> bool:
    return is_instance(value, "torch", "Tensor")


def is_on_card(array: Any) -> bool:
    return is_instance(array, "cupy", "ndarray") or (is_tensor(array) and bool(array.is_cuda))


def on_host(array: Any) -> NDArray[Any]:
    """In the machine's byte order, with NaN for what is masked. Only what is on a card, or not so yet, is copied."""
    if is_tensor(array):
        array = array.detach().cpu().numpy()
    elif is_on_card(array):
        array = array.get()
    elif np.ma.is_masked(array):
        array = array.astype(np.result_type(array.dtype, np.float32)).filled(np.nan)
    array = np.asarray(array)
    return np.asarray(array, dtype=array.dtype.newbyteorder("="))


def on_card_or_host(array: Any) -> Any:
    """What is on a card stays there. Anything else is as `on_host` gives it."""
    return array if is_on_card(array) else on_host(array)


def check_tensor(tensor: Any, argument: str) -> None:
    if tensor.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ArgumentError(f"{argument} requires a gradient, which resample cannot give. Pass {argument}.detach()")
    if tensor.device.type not in ("cpu", "cuda"):
        raise ArgumentError(f"{argument} is on {tensor.device}. Move it to the CPU or to a CUDA card")


def permuted(array: Any, order: Sequence[int]) -> Any:
    return array.permute(*order) if is_tensor(array) else array.transpose(*order)


def empty(shape: Sequence[int], dtype: str, like: Any) -> Any:
    """An array of the same library, in the same place."""
    if is_tensor(like):
        return like.new_empty(tuple(shape), dtype=getattr(sys.modules["torch"], numpy_type(dtype).name))
    if is_on_card(like):
        with like.device:
            return sys.modules["cupy"].empty(tuple(shape), numpy_type(dtype))
    return np.empty(shape, numpy_type(dtype))


def address(array: Any) -> int:
    return int(array.data_ptr() if is_tensor(array) else array.data.ptr)


def may_overlap(first: Any, second: Any) -> bool:
    if is_tensor(first):
        return bool(first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr())
    return bool((sys.modules["cupy"] if is_on_card(first) else np).may_share_memory(first, second))


def card_of(array: Any) -> Any:
    """A context in which the array's card is the current one."""
    return sys.modules["torch"].cuda.device(array.device) if is_tensor(array) else array.device


def current_stream(array: Any) -> int:
    """That of the array's library, on the current card."""
    if is_tensor(array):
        return int(sys.modules["torch"].cuda.current_stream().cuda_stream)
    return int(sys.modules["cupy"].cuda.get_current_stream().ptr)
