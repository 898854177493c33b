"""Jobs on a Dask cluster. Input and results travel over its connections, never over a disk."""

import logging
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from heurlib.errors import HeurlibError, require
from heurlib.models import hardware
from heurlib.models.cache import Arrays, Job

_SECONDS_TO_CONNECT = 10


def workers_on(gpus: list[str], workers_per_gpu: int) -> Any:
    """A cluster on this machine, each of whose workers sees one GPU."""
    from distributed import Nanny, Scheduler, SpecCluster

    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    # Dask's own memory limit is off: it would restart a worker that merely holds a large model.
    shared = loopback | {"nthreads": 1, "memory_limit": 0}
    workers = {
        number: {"cls": Nanny, "options": shared | {"env": {"CUDA_VISIBLE_DEVICES": gpu}}}
        for number, gpu in enumerate(gpus * workers_per_gpu)
    }
    scheduler = {"cls": Scheduler, "options": loopback | {"port": 0, "dashboard": False}}
    return SpecCluster(workers, scheduler, silence_logs=logging.ERROR)


@contextmanager
def _connect(scheduler: str, workers_per_gpu: int) -> Iterator[Any]:
    from distributed import Client

    with ExitStack() as stack:
        target = scheduler
        if scheduler == "gpus":
            target = stack.enter_context(workers_on(hardware.visible_gpus(), workers_per_gpu))
        try:
            client = Client(target, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise HeurlibError(
                f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, or "
                "leave the parameter scheduler empty to run here."
            ) from error
        stack.callback(client.close)
        if not client.nthreads():
            print(f"  Waiting for a worker to join {scheduler}", file=sys.stderr, flush=True)
        yield client


def fan_out(
    work: Callable[[Job], Arrays], jobs: Mapping[str, Job], scheduler: str, workers_per_gpu: int
) -> Iterator[tuple[str, Arrays]]:
    """Results as they finish. After a failure, those that are finished still come first."""
    require("distributed")
    from distributed import KilledWorker, as_completed
    from distributed.client import FutureCancelledError

    with _connect(scheduler, workers_per_gpu) as client:
        names = dict(zip(client.map(work, list(jobs.values()), pure=False), jobs, strict=True))
        try:
            # Dask runs a job again on another worker when its worker dies.
            for future in as_completed(names, loop=client.loop):
                result = future.result()
                yield names.pop(future), result
        except FutureCancelledError as error:
            raise HeurlibError(
                f"The scheduler at {scheduler} went away. Finished fits are kept: run again."
            ) from error
        except Exception as error:
            yield from ((name, f.result()) for f, name in names.items() if f.status == "finished")
            if isinstance(error, KilledWorker):
                raise MemoryError from error
            raise
