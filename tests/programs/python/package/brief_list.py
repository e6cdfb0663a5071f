"""A list that is gone before any search, in a program that keeps nothing at exit."""

from simarray import Array


def main():
    return len([Array(1 << 20) for _ in range(100)])


main()
