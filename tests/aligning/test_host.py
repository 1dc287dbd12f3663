"""The library inside someone else's program, which it must leave as it found it."""

import os
import subprocess
import sys

import pytest

from align.jobs.workers import ONE_THREAD

START = """
import sys
from align import Aligner, LexalignError
aligner = Aligner()
def words():
    return len(aligner.align(sys.argv[1], "he was not an ill disposed young man").words)
"""
FORK = """
import multiprocessing
def child(queue):
    try:
        queue.put(words())
    except LexalignError as error:
        queue.put(str(error))
def forked():
    context = multiprocessing.get_context("fork")
    queue = context.Queue()
    context.Process(target=child, args=(queue,), daemon=True).start()
    return queue.get(timeout=100)
print(forked(), words(), forked(), sep="\\n")
"""
SETTINGS = """
import gc, jax
jax.config.update("jax_numpy_dtype_promotion", "strict")
jax.config.update("jax_numpy_rank_promotion", "raise")
jax.config.update("jax_transfer_guard", "disallow")
jax.config.update("jax_enable_x64", True)
names = list(jax.config.values)  # compiling makes JAX define more
def settings():
    return [jax.config.values[name] for name in names], gc.get_threshold(), gc.isenabled(), gc.get_freeze_count()
before = settings()
print(words(), before == settings())
"""


@pytest.fixture
def program(example):
    def run(code, **environment):
        command = [sys.executable, "-c", START + code, example / "reader/austen-0880.wav"]
        inherited = {name: own for name, own in os.environ.items() if name not in ONE_THREAD}  # set by other tests
        result = subprocess.run(command, capture_output=True, text=True, env=inherited | environment, check=False)
        assert result.returncode == 0, result.stderr
        return result

    return run


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_aligns_unless_its_parent_has_and_then_says_so(program):
    before, parent, after = program(FORK).stdout.splitlines()
    assert before == parent == "8"
    assert "forked" in after


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_strict_settings_stay_the_hosts_and_a_torn_cache_is_mended(program, tmp_path):
    assert program(SETTINGS, XDG_CACHE_HOME=str(tmp_path)).stdout == "8 True\n"
    stored = sorted((path for path in tmp_path.rglob("*") if path.is_file()), key=lambda path: path.stat().st_size)
    whole = stored[0].read_bytes()
    stored[0].write_bytes(whole[: len(whole) // 2])
    result = program("print(words())", XDG_CACHE_HOME=str(tmp_path))
    assert (result.stdout, result.stderr) == ("8\n", "")
    assert stored[0].stat().st_size > 0.9 * len(whole)
