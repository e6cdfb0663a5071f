"""Holds one buffer in a global, frees another, and ends in the way that its argument names."""

import os
import signal
import sys
import time

from simulated import MiB, give_back, latest, open_device, take

# A shell starts background jobs with SIGINT ignored, and Python then leaves it so.
signal.signal(signal.SIGINT, signal.default_int_handler)


class Owner:
    def __init__(self, address):
        self.address = address

    def __del__(self, free=give_back, write=os.write):
        free(self.address)
        write(1, b"freed\n")


open_device()
take(3 * MiB)  # @global
held = Owner(latest.value)
take(5 * MiB)  # @dropped
Owner(latest.value)

if sys.argv[1] == "_exit":
    os._exit(0)
if sys.argv[1] == "raise":
    raise RuntimeError("the job failed")
if sys.argv[1] == "wait":
    print("waiting", flush=True)
    while True:
        time.sleep(0.01)
