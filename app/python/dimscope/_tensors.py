"""Tensor data, stored once for each content."""

import contextlib
import ctypes
import dataclasses
import hashlib
import weakref
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from dimscope._trace_file import TraceFile
from dimscope._values import dtype_name

# Each snapshot checks whether a weight was overwritten. To check all of a large model's bytes each time would take too
# long, so those over the budget are sampled, and checked whole only when the user's code has run.
_SMALL_TENSOR = 64 * 1024
_BUDGET_FOR_LARGER = 4 * 1024 * 1024
_SAMPLES = 256


def has_data(value: Any) -> bool:
    """False for fake, meta, sparse and quantized tensors, and for subclasses that wrap other tensors."""
    return (
        type(value) in (torch.Tensor, torch.nn.Parameter)
        and value.layout is torch.strided
        and not (value.is_meta or value.is_quantized or value.is_nested)
    )


def _memory(tensor: torch.Tensor) -> memoryview:
    """The bytes from the first element to the last. No operator runs, so an active fake mode is no obstacle."""
    if tensor.numel() == 0:
        return memoryview(b"")
    span = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return memoryview((ctypes.c_char * (span * tensor.element_size())).from_address(tensor.data_ptr())).cast("B")


def _is_large_and_dense(value: Any) -> bool:
    return has_data(value) and value.is_cpu and _SMALL_TENSOR < value.nbytes == len(_memory(value))


def _checksum(memory: memoryview, *, is_sampled: bool) -> int:
    return zlib.crc32(memory[:: len(memory) // _SAMPLES | 1].tobytes() if is_sampled else memory)


def _sum_of_words(memory: memoryview) -> int:
    """Of all its bytes, ten times as fast as a checksum. It misses a reordering, which a sample shows."""
    count = len(memory) // 8
    with _disable_current_modes():
        return int(torch.frombuffer(memory, dtype=torch.int64, count=count).sum()) + sum(memory[8 * count :])


@dataclasses.dataclass
class _Watched:
    memory: memoryview  # Empty off the CPU.
    is_sampled: bool
    fingerprint: tuple[int, int] | None = None
    key: str = ""
    whole: int | None = None  # Of a sampled tensor: the sum of all its words.
    round: int = -1  # When that was taken.

    def fingerprint_of(self, tensor: torch.Tensor) -> tuple[int, int]:
        """Changes when the tensor is overwritten. A write through `.data` leaves the version alone."""
        return 0 if tensor.is_inference() else tensor._version, _checksum(self.memory, is_sampled=self.is_sampled)


class Tensors:
    """The trace's table of tensors."""

    def __init__(self, file: TraceFile) -> None:
        self._file = file
        self._known: weakref.WeakKeyDictionary[Any, dict[Any, _Watched]] = weakref.WeakKeyDictionary()
        self._budget = _BUDGET_FOR_LARGER
        self._round = 0

    def distrust_samples(self) -> None:
        """Each tensor is next compared in all its bytes."""
        self._round += 1

    def key_of(self, tensor: torch.Tensor, *, in_background: bool = False) -> str:
        """The hash of the tensor's present contents, which are stored if they are new."""
        watched = self._watched(tensor)
        fingerprint = watched.fingerprint_of(tensor)
        whole = watched.whole
        if watched.is_sampled and (watched.round != self._round or watched.fingerprint != fingerprint):
            whole, watched.round = _sum_of_words(watched.memory), self._round
        if (watched.fingerprint, watched.whole) != (fingerprint, whole):
            watched.key = self._store(tensor, in_background=in_background)
            watched.fingerprint, watched.whole = fingerprint, whole
        return watched.key

    @contextlib.contextmanager
    def storing_meanwhile(self, model: Any) -> Iterator[None]:
        """Writes a model's large weights while it is exported, which works on fakes and should leave them alone."""
        old_keys = set(self._file.tensors)
        begun: list[tuple[torch.Tensor, _Watched]] = []
        with self._file.tolerating("storing the weights"):
            weights = model.parameters() if isinstance(model, torch.nn.Module) else ()
            for weight in filter(_is_large_and_dense, weights):
                self.key_of(weight, in_background=True)
                begun.append((weight, self._watched(weight)))
        try:
            yield
        finally:
            with self._file.tolerating("storing the weights"):
                self._file.finish_storing()
                if any(
                    watched.fingerprint != self._watched(weight).fingerprint_of(weight) for weight, watched in begun
                ):
                    self._forget(self._file.tensors.keys() - old_keys, [watched for _, watched in begun])

    def mapped_copies(self, tensors: Iterable[Any]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        """Pairs large tensors with copies that lie in the side file, and so take no memory until they are written to.

        Of tensors with equal contents only one gets a copy, since the file holds their bytes once.
        """
        large = {self.key_of(tensor): tensor for tensor in tensors if _is_large_and_dense(tensor)}
        if not large or self._file.data is None:
            return
        mapping = self._file.data.map_privately()
        for key, tensor in large.items():
            offset = self._file.tensors[key]["offset"]
            flat = torch.frombuffer(mapping, dtype=tensor.dtype, count=tensor.numel(), offset=offset)
            yield tensor, flat.as_strided(tensor.shape, tensor.stride())

    def _watched(self, tensor: torch.Tensor) -> _Watched:
        views = self._known.setdefault(tensor.untyped_storage(), {})
        view = (tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride())
        if view not in views:
            memory = _memory(tensor) if tensor.is_cpu else memoryview(b"")
            views[view] = _Watched(memory, is_sampled=len(memory) > _SMALL_TENSOR and not self._can_afford(tensor))
        return views[view]

    def _forget(self, keys: set[str], tensors: list[_Watched]) -> None:
        """The bytes under these keys may be half old and half new, so the tensors must be stored again."""
        for key in keys:
            del self._file.tensors[key]
        for watched in tensors:
            watched.fingerprint = None

    def _can_afford(self, tensor: torch.Tensor) -> bool:
        size = tensor.nbytes
        if size > self._budget:
            return False
        self._spend(size)
        weakref.finalize(tensor.untyped_storage(), self._spend, -size).atexit = False
        return True

    def _spend(self, size: int) -> None:
        self._budget -= size

    def _store(self, tensor: torch.Tensor, *, in_background: bool) -> str:
        order = sorted(range(tensor.dim()), key=lambda dim: -tensor.stride(dim))
        with _disable_current_modes():
            dense = tensor.detach().cpu().resolve_conj().resolve_neg().permute(order).contiguous()
        memory = _memory(dense)
        layout = {"dtype": dtype_name(tensor.dtype), "sizes": list(tensor.shape), "dim_order": order}
        digest = hashlib.sha256(repr(layout).encode())
        digest.update(memory)
        key = digest.hexdigest()[:24]
        if key not in self._file.tensors:
            # The function holds `dense`, as a bare view of its memory would not keep that alive.
            place = self._file.store(len(memory), lambda file: file.write(_memory(dense)), in_background=in_background)
            self._file.tensors[key] = {"hash": key, **layout, **place}
        return key
