"""NVIDIA's cuda-bindings, which at its first call looks up every function that it knows."""

from cuda.bindings import driver


def must(result):
    assert result[0] == driver.CUresult.CUDA_SUCCESS, result
    return result[-1]


must(driver.cuInit(0))
must(driver.cuCtxSetCurrent(must(driver.cuDevicePrimaryCtxRetain(0))))
for _ in range(100):
    must(driver.cuMemFree(must(driver.cuMemAlloc(1 << 20))))  # @scratch
