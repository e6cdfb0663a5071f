from simarray import Array


def main():
    cache = [Array(8 << 30) for _ in range(8)]  # @holder
    return cache, Array(40 << 30)  # @victim


main()
