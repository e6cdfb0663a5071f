"""A training loop that logs each step's activations, when it meant to log a number.

Python frees them all at the end, so a list of unfreed pointers would be empty. It needs only the driver:

    LD_PRELOAD=$(culeak lib) python examples/kept_history.py [--fixed]
"""

import sys
from ctypes import CDLL, byref, c_size_t, c_uint64, c_void_p

MiB = 1 << 20

cuda = CDLL("libcuda.so.1")


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"the driver answered {status}")


class Array:
    """Device memory that lives as long as the object does."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.address = c_uint64()
        check(cuda.cuMemAlloc_v2(byref(self.address), c_size_t(size)))
        check(cuda.cuMemsetD8_v2(self.address, 0, c_size_t(size)))

    def __del__(self) -> None:
        cuda.cuMemFree_v2(self.address)


def train(fixed: bool) -> None:
    weights = Array(200 * MiB)
    history: list[object] = []
    for _ in range(200):
        batch = Array(weights.size // 10)
        activations = Array(batch.size // 5)
        history.append(activations.size if fixed else activations)
    print(f"trained for {len(history)} steps")


def main() -> None:
    context = c_void_p()
    check(cuda.cuInit(0))
    check(cuda.cuDevicePrimaryCtxRetain(byref(context), 0))
    check(cuda.cuCtxSetCurrent(context))
    train(fixed="--fixed" in sys.argv)
    check(cuda.cuDevicePrimaryCtxRelease_v2(0))


if __name__ == "__main__":
    main()
