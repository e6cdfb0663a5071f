# Scores herbarium scans, and keeps each overexposed scan in the in-flight table once the lamp starts to drift.
# expect: finding growth at=leak
import cupy as cp

SHAPE = (1800, 1200, 3)
in_flight = {}


def acquire(sheet):
    raw = cp.random.randint(0, 200, size=SHAPE, dtype=cp.int32)
    gain = 1.5 if sheet > 120 and sheet % 4 == 0 else 1.0
    image = raw.astype(cp.float32)  # @leak
    image *= gain / 255
    return image


def leaf_cover(sheet):
    image = in_flight[sheet]
    if float((image > 1).mean()) > 0.05:
        raise ValueError("overexposed")
    greenness = 2 * image[..., 1] - image[..., 0] - image[..., 2]
    return float((greenness > 0.2).mean())


def main():
    cp.random.seed(23)
    covers, skipped = [], 0
    for sheet in range(300):
        in_flight[sheet] = acquire(sheet)
        try:
            covers.append(leaf_cover(sheet))
        except ValueError:
            skipped += 1
            continue
        del in_flight[sheet]
    print(f"mean cover {sum(covers) / len(covers):.3f}, skipped {skipped}")


main()
