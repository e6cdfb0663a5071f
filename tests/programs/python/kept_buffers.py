"""Keeps a buffer at every step, in a list that is emptied before the interpreter shuts down."""

from simulated import MiB, give_back, latest, open_device, take


def main():
    outputs = []
    for _ in range(300):
        take(2 * MiB)  # @guilty
        outputs.append(latest.value)
    for output in outputs:
        give_back(output)


open_device()
main()  # @main
