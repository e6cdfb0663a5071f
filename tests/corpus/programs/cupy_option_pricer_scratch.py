# Prices options on shared normal draws; the scratch buffer from runtime.malloc is never freed.
# expect: finding growth at=leak
# env: CUPY_CACHE_IN_MEMORY=1
import cupy as cp
import numpy as np

PATHS = 500_000
payoff = cp.ElementwiseKernel(
    "float32 z, float32 strike, float32 vol",
    "float32 value",
    "value = fmaxf(100.0f * expf(vol * z - 0.5f * vol * vol) - strike, 0.0f)",
    "call_payoff",
)


def scratch(count):
    address = cp.cuda.runtime.malloc(count * 4)  # @leak
    memory = cp.cuda.UnownedMemory(address, count * 4, None)
    return cp.ndarray((count,), cp.float32, cp.cuda.MemoryPointer(memory, 0))


def price(draws, strike, vol):
    values = scratch(PATHS)
    payoff(draws, np.float32(strike), np.float32(vol), values)
    return float(values.get().mean())


draws = cp.asarray(np.random.default_rng(37).standard_normal(PATHS, dtype=np.float32))
for vol in (0.1, 0.15, 0.2, 0.25, 0.3, 0.4):
    quotes = [price(draws, strike, vol) for strike in range(70, 131, 5)]
    print(vol, np.round(quotes, 2))
