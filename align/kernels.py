"""How JAX compiles our functions."""

import os
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import jax
import platformdirs
from jax.experimental.xla_metadata import set_xla_metadata

XLA_OPTIONS = {
    "xla_cpu_experimental_ynn_fusion_type": "",  # on small arrays, a library call costs more than its arithmetic
    "xla_cpu_enable_fast_min_max": True,  # no score is NaN
}


if os.environ.get("PJRT_NPROC") == "1":  # as in our workers: handing each call to JAX's one thread only costs time
    jax.config.update("jax_cpu_enable_async_dispatch", False)


def on_cpu() -> bool:
    return jax.default_backend() == "cpu"


@cache
def keep_compiled_code() -> None:
    """Let later runs reuse JAX's compiled kernels, unless the program has chosen a cache of its own."""
    if jax.config.values["jax_compilation_cache_dir"] is None:
        try:
            folder = platformdirs.user_cache_dir("lexalign", ensure_exists=True)
        except OSError:  # a home that cannot be written only costs time
            return
        jax.config.update("jax_compilation_cache_dir", folder)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def loop_kernel[Result](function: Callable[..., Result]) -> Callable[..., Result]:
    """`jax.jit` for a long loop of small steps.

    On a CPU, XLA would start each operation of each step on its own. This has it compile the whole loop as one piece,
    which it can do only if the function has no scatter, and no argument that XLA finds to be unused.
    """

    @wraps(function)
    def whole(*arguments: Any) -> Any:
        if not on_cpu():
            return function(*arguments)
        (first, *rest), structure = jax.tree.flatten(jax.jit(function)(*arguments))
        tagged = set_xla_metadata(first, xla_cpu_small_call="true", inlineable="false")  # tags the call that made it
        return jax.tree.unflatten(structure, [tagged, *rest])

    compiled = jax.jit(whole, compiler_options=XLA_OPTIONS)

    def call(*arguments: Any) -> Result:
        with jax.enable_x64(False):  # whatever the calling program has chosen for itself
            return compiled(*arguments)

    return call
