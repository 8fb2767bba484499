"""Runs tasks on this computer's cores or on a Dask cluster. One that fails takes no other with it."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any, NamedTuple, Self

import loky
from rich.console import Console

from rig.errors import MISTAKES, UserError
from rig.progress import with_progress
from rig.supervision.child import ONE_THREAD

Tasks = Mapping[Any, Callable[[], object]]
CONNECT_S = 10


class Failed(NamedTuple):
    why: str


class Pool:
    """With one worker, tasks run in this process."""

    def __init__(self, workers: int | None = None, scheduler: str | None = None) -> None:
        if scheduler and workers:
            raise UserError(
                "--workers is for this computer. A scheduler uses all of the workers that it has."
            )
        if workers is not None and workers < 1:
            raise UserError(f"There must be at least one worker, not {workers}.")
        self.workers, self._scheduler = workers, scheduler
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._executor = self._join_cluster(self._scheduler) if self._scheduler else self._start_here()
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def run(self, description: str, tasks: Tasks) -> dict[Any, Any]:
        """Each task's result, or `Failed`, under the task's key. They start in order."""
        return dict(with_progress(self._finish(tasks), description, len(tasks)))

    def _finish(self, tasks: Tasks) -> Iterator[tuple]:
        futures = {self._submit(task): key for key, task in tasks.items()}
        interrupted = []
        for future in as_completed(futures):
            if isinstance(error := future.exception(), BrokenExecutor):
                interrupted.append(futures[future])
            else:
                yield futures[future], _failure(error) if error else future.result()
        # A local process that dies ends every task in its pool. Only running them singly finds the culprit.
        for key in interrupted:
            try:
                yield key, self._submit(tasks[key]).result()
            except BrokenExecutor:
                yield key, Failed("The process that worked on it died, perhaps for want of memory.")

    def _submit(self, task: Callable[[], object]) -> Future:
        try:
            return self._executor.submit(_attempt, task)
        except BrokenExecutor:
            self._executor = self._start_here()
            return self._executor.submit(_attempt, task)

    def _start_here(self) -> Executor:
        if (workers := self.workers or loky.cpu_count()) == 1:
            thread = ThreadPoolExecutor(1)
            self._exits.callback(thread.shutdown, wait=False, cancel_futures=True)
            return thread
        # Unlike multiprocessing's, loky's fresh processes don't run the user's script again.
        processes = loky.ProcessPoolExecutor(workers, env=ONE_THREAD)
        self._exits.callback(processes.shutdown, kill_workers=True)
        return processes

    def _join_cluster(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise UserError(
                '--scheduler needs Dask. In the source folder, run: pip install ".[cluster]"'
            ) from None
        try:
            client = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answers at {address}: {error}") from None
        self._exits.enter_context(client)
        if not client.nthreads():
            Console(stderr=True).print("The scheduler has no workers yet. Waiting for one to join.")
        return client.get_executor(pure=False)


def _attempt(task: Callable[[], object]) -> object:
    """An error comes back as text: Dask would log its traceback, and not every error can be sent."""
    try:
        return task()
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> Failed:
    return Failed(str(error) if isinstance(error, MISTAKES) else f"{type(error).__name__}: {error}")
