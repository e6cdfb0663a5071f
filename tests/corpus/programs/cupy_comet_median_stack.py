# Aligns exposures on a moving comet and gathers them all to take a per-pixel median.
# expect: clean
# ambiguous: the aligned frames grow with the input, but the median needs every one of them
import cupy as cp

SIDE = 1024


def expose(index):
    frame = cp.random.standard_normal((SIDE, SIDE), dtype=cp.float32)
    frame += 100
    frame[300 + index : 306 + index, 400:406] += 2.5
    return frame


def align(frame, index):
    return cp.roll(frame - frame.mean(), -index, axis=0)


def main():
    cp.random.seed(67)
    aligned = [align(expose(i), i) for i in range(90)]
    result = cp.empty((SIDE, SIDE), dtype=cp.float32)
    for row in range(0, SIDE, 128):
        strip = cp.stack([frame[row : row + 128] for frame in aligned], axis=-1)
        result[row : row + 128] = cp.median(strip, axis=-1)
    print(f"signal to noise {float(result[300:306, 400:406].mean() / result.std()):.1f}")


main()
