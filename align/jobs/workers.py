"""Where work runs: in this process, in worker processes, or on a Dask cluster."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, as_completed
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

from phonesets.errors import LexalignError, UsageError

# Each worker has a core to itself, so threads within it would only fight the other workers.
ONE_THREAD = {
    "PJRT_NPROC": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LEXALIGN_OWN_PROCESS": "1",
}
_WORKER_SETTINGS = ONE_THREAD | {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # workers may share a GPU
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # a worker that grows with a long recording is not leaking
    "MALLOC_MMAP_THRESHOLD_": "32000000",  # with the next: glibc keeps freed arrays' pages for the next batch
    "MALLOC_TRIM_THRESHOLD_": "200000000",
}
_early = ContextVar[Executor | None]("workers", default=None)


class Workers(NamedTuple):
    executor: Executor | None  # None: this process
    borrowed: bool = False  # the workers are a cluster's, so their settings are not ours to change

    def map[Task, Result](self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        """Results in the order of the tasks."""
        return self.executor.map(self._sent(work), tasks) if self.executor else map(work, tasks)

    def unordered[Task, Result](self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[Result]:
        """Results as they come."""
        if not self.executor:
            return map(work, tasks)
        sent = [self.executor.submit(self._sent(work), task) for task in tasks]
        return (done.result() for done in as_completed(sent))

    def _sent[Task, Result](self, work: Callable[[Task], Result]) -> Callable[[Task], Result]:
        return partial(_on_one_thread, work) if self.borrowed else work


@contextmanager
def workers(tasks: int, jobs: int | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """Workers for that many tasks: by default one for each core, or those of the Dask `scheduler`."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"the number of jobs must be at least 1, not {jobs}")
    if scheduler:
        with _dask_client(scheduler) as client:
            yield Workers(client.get_executor(pure=False), borrowed=True)
        return
    if jobs == 1 or tasks <= 1:
        yield Workers(None)
        return
    with ExitStack() as stack:
        try:
            yield Workers(_early.get() or stack.enter_context(_processes(jobs, tasks)))
        except BrokenExecutor:
            raise LexalignError("a worker process died, perhaps for lack of memory; a rerun does the rest") from None


@contextmanager
def early_workers(tasks: int, jobs: int | None = None, scheduler: str | None = None) -> Iterator[None]:
    """Start now the processes that `workers` will give within the block, so that they load JAX while we plan."""
    if scheduler or tasks <= 1 or (jobs is not None and jobs <= 1):
        yield
        return
    with _processes(jobs, tasks) as pool, _early.set(pool):
        pool.submit(int)
        yield


@contextmanager
def _processes(jobs: int | None, tasks: int) -> Iterator[Executor]:
    import loky

    count = min(tasks, jobs or loky.cpu_count())
    pool = loky.ProcessPoolExecutor(count, env=_WORKER_SETTINGS, initializer=_start_worker, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int) -> None:
    """Leave interrupts to the parent, and end when it does, however it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
    gc.disable()
    import jax  # noqa: F401

    gc.freeze()  # loky may collect every second, and need not look through JAX's modules each time
    gc.set_threshold(200_000)  # aligning makes millions of small tuples, and hardly any cycles
    gc.enable()


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm import parse_address, registry
    except ImportError:
        raise UsageError("a scheduler needs Dask: install lexalign with its `cluster` extra") from None
    try:
        registry.get_backend(parse_address(address)[0])  # a client with an unknown scheme hangs as it closes
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    return client


def _on_one_thread[Task, Result](work: Callable[[Task], Result], task: Task) -> Result:
    """The rounding of a matrix product depends on how many threads share it. The worker is left as it was."""
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return work(task)
