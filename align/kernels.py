"""How our JAX functions are compiled, kept between runs, and shielded from the settings of the calling program."""

import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any

import jax
import numpy as np
import platformdirs
from jax.experimental import serialize_executable

from phonesets.errors import LexalignError, UsageError
from phonesets.files import write_bytes


def on_cpu() -> bool:
    return _device().platform == "cpu"


def on_device[Arrays](arrays: Arrays) -> Arrays:
    _device()
    with own_settings():
        return jax.device_put(arrays)


@contextmanager
def own_settings() -> Iterator[None]:
    """JAX's defaults, in this thread only, whatever the calling program has chosen for itself."""
    with (
        jax.enable_x64(False),
        jax.transfer_guard("allow"),
        jax.numpy_dtype_promotion("standard"),
        jax.numpy_rank_promotion("allow"),
        jax.disable_jit(False),
        jax.debug_nans(False),
        jax.debug_infs(False),
    ):
        yield


def kernel[Result](function: Callable[..., Result], static: int = 0) -> Callable[..., Result]:
    """`jax.jit` for a function whose first `static` arguments are constants, with what it compiles kept on disk.

    JAX's own cache would be a setting of the whole program, and saves neither tracing nor lowering. The function, and
    all that it calls, must be in one folder, since a change to that folder's code is what ends a stored program's use.
    """
    programs: dict[object, Any] = {}

    @wraps(function)
    def call(*arguments: Any) -> Result:
        _device()
        leaves, structure = jax.tree.flatten(arguments[static:])
        signature = arguments[:static], structure, *((leaf.shape, leaf.dtype) for leaf in leaves)
        with own_settings():
            if signature not in programs:
                programs[signature] = _program(function, static, arguments, signature)
            return programs[signature](*arguments[static:])

    return call


def _device() -> Any:
    process, device = _started()
    if process != os.getpid():  # JAX's threads are gone, so any call would hang
        raise UsageError(
            "this process was forked from one that had already aligned; "
            "align only in the children, or start them with multiprocessing's 'spawn' method"
        )
    return device


@cache
def _started() -> tuple[int, Any]:
    if os.environ.get("LEXALIGN_OWN_PROCESS"):  # a command or worker: handing each call to a thread only costs time
        jax.config.update("jax_cpu_enable_async_dispatch", False)
    return os.getpid(), jax.local_devices()[0]


def _program(function: Callable[..., Any], static: int, arguments: tuple[Any, ...], signature: object) -> Any:
    source = _source(Path(function.__code__.co_filename).parent)
    name = hashlib.sha256(
        repr((_machine(), source, function.__module__, function.__name__, signature)).encode()
    ).hexdigest()[:32]
    path = platformdirs.user_cache_path("lexalign") / "programs" / name
    with suppress(Exception):  # one that is missing, torn or unusable is compiled again
        data = path.read_bytes()
        if hashlib.sha256(data[32:]).digest() == data[:32]:
            code, inputs, outputs = pickle.loads(data[32:])
            return serialize_executable.deserialize_and_load(code, inputs, outputs, execution_devices=[_device()])
    with jax.default_device(_device()):
        shapes = jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape, leaf.dtype), arguments[static:])
        program = jax.jit(function, static_argnums=range(static)).lower(*arguments[:static], *shapes).compile()
    with suppress(LexalignError, ValueError, jax.errors.JaxRuntimeError):  # a home that cannot be written costs time
        data = pickle.dumps(serialize_executable.serialize(program))
        write_bytes(path, hashlib.sha256(data).digest() + data)
    return program


@cache
def _machine() -> object:
    """All that a program depends on outside our code. A home folder may be shared by many kinds of computer."""
    device, processor = _device(), np.show_config(mode="dicts").get("SIMD Extensions")
    versions = sys.version, jax.__version__, jax.lib.__version__, device.client.platform_version
    return versions, device.device_kind, processor, os.environ.get("XLA_FLAGS"), jax.config.jax_default_matmul_precision


@cache
def _source(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()
