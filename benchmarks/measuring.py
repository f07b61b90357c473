"""Times jobs in turn, each in a process of its own so that its peak memory is its own."""

import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import psutil

_LONG_SECONDS = 3.0  # a job that takes this long is timed once, after its first call
_SECONDS_OF_REPEATS = 1.5
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 15
_LARGEST_RESULT = 2**22  # samples; anything larger stays in the worker
_SAMPLING_SECONDS = 0.002

_call: Callable[[], object]  # a worker's job
_result: object = None


@dataclass(frozen=True)
class Job:
    """`prepare(subject)` returns the call to time. A run on `sample` first loads its code and kernels."""

    prepare: Callable[[Any], Callable[[], object]]
    subject: object
    sample: object


@dataclass(frozen=True)
class Measurement:
    seconds: float
    megabytes: float
    result: Any


def measure(*jobs: Job) -> list[Measurement]:
    """The median time of each job, and how far its first call raised the resident memory, result included."""
    with ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        workers = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in jobs]
        starting = [worker.submit(_prepare, job) for worker, job in zip(workers, jobs, strict=True)]
        processes = [psutil.Process(future.result()) for future in starting]
        firsts = [_first_call(*pair) for pair in zip(workers, processes, strict=True)]
        return _repeated(firsts, [lambda worker=worker: worker.submit(_timed).result() for worker in workers])


def measure_commands(*commands: Sequence[object]) -> list[Measurement]:
    """The median time of each whole process, and its peak resident memory."""
    for command in commands:
        run_command(command)  # fills the kernel cache
    firsts = [run_command(command) for command in commands]
    return _repeated(
        firsts, [lambda command=command: run_command(command, watch=False).seconds for command in commands]
    )


def run_command(command: Sequence[object], *, watch: bool = True, **environment: str) -> Measurement:
    """One run, whose result is what it printed. `watch` samples its memory."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=os.environ | environment)
        while watch and process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(_SAMPLING_SECONDS)
        status, seconds = process.wait(), time.perf_counter() - start
        log.seek(0)
        printed = log.read()
    if status:
        raise subprocess.SubprocessError(f"{command} ended with status {status}:\n{printed}")
    return Measurement(seconds, peak / 1e6, printed)


def _repeated(firsts: list[Measurement], timers: list[Callable[[], float]]) -> list[Measurement]:
    quick = [index for index, first in enumerate(firsts) if first.seconds < _LONG_SECONDS]
    one_round = sum(firsts[index].seconds for index in quick)
    rounds = np.clip(_SECONDS_OF_REPEATS // max(one_round, 1e-3), _FEWEST_ROUNDS, _MOST_ROUNDS)
    times: list[list[float]] = [[] for _ in firsts]
    for index in quick * int(rounds):
        times[index].append(timers[index]())
    return [
        Measurement(statistics.median(own or [timer()]), first.megabytes, first.result)
        for first, own, timer in zip(firsts, times, timers, strict=True)
    ]


def _first_call(worker: ProcessPoolExecutor, process: psutil.Process) -> Measurement:
    before = peak = process.memory_info().rss
    call = worker.submit(_timed)
    while not call.done():
        time.sleep(_SAMPLING_SECONDS)
        peak = max(peak, process.memory_info().rss)
    return Measurement(call.result(), (peak - before) / 1e6, worker.submit(_small_result).result())


def _prepare(job: Job) -> int:
    global _call
    job.prepare(job.sample)()
    _call = job.prepare(job.subject)
    return os.getpid()


def _timed() -> float:
    global _result
    _result = None
    start = time.perf_counter()
    _result = _call()
    return time.perf_counter() - start


def _small_result() -> object:
    return _result if np.size(_result) <= _LARGEST_RESULT else None
