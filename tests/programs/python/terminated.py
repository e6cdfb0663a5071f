"""Has workers that hold memory until they end by os._exit or by SIGTERM, and with an argument one that crashes."""

import multiprocessing
import os
import resource
import signal
import sys
from multiprocessing.synchronize import Event


def work(ready: Event, ending: str) -> None:
    from simulated import MiB, open_device, take

    open_device()
    take(64 * MiB)
    ready.set()
    if ending == "terminated":
        signal.pause()
    if ending == "crashes":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()


if __name__ == "__main__":
    for method in ["fork", "spawn", "forkserver"]:
        context = multiprocessing.get_context(method)
        for ending in ["returns", "terminated", *sys.argv[1:]]:
            ready = context.Event()
            worker = context.Process(target=work, args=(ready, ending))  # type: ignore[attr-defined]
            worker.start()
            ready.wait()
            if ending == "terminated":
                worker.terminate()
            worker.join()
