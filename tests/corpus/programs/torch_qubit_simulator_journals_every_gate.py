# Simulates one quantum circuit after another, and its reset leaves the journal of every gate's state in place.
# expect: finding growth at=leak
import math
import random

import torch

QUBITS = 14
HADAMARD = [[math.sqrt(0.5), math.sqrt(0.5)], [math.sqrt(0.5), -math.sqrt(0.5)]]


class Simulator:
    def __init__(self):
        self.journal = []
        self.reset()

    def reset(self):
        self.state = torch.zeros(1 << QUBITS, dtype=torch.complex64, device="cuda")
        self.state[0] = 1

    def apply(self, matrix, qubit):
        gate = torch.tensor(matrix, dtype=torch.complex64, device="cuda")
        terms = gate.view(1, 2, 2, 1) * self.state.view(1 << qubit, 1, 2, -1)
        self.state = terms.sum(2).flatten()  # @leak
        self.journal.append((qubit, self.state))  # @kept

    def h(self, qubit):
        self.apply(HADAMARD, qubit)

    def phase(self, qubit, angle):
        self.apply([[1, 0], [0, complex(math.cos(angle), math.sin(angle))]], qubit)

    def rx(self, qubit, angle):
        self.h(qubit)
        self.phase(qubit, angle)
        self.h(qubit)

    def euler(self, qubit, angle):
        self.phase(qubit, angle / 2)
        self.rx(qubit, angle)
        self.phase(qubit, -angle / 2)

    def echo(self, qubit, angle):
        self.euler(qubit, angle)
        self.rx(qubit, math.pi)
        self.euler(qubit, -angle)


random.seed(109)
simulator = Simulator()
for _ in range(50):
    simulator.reset()
    for _ in range(8):
        pulse = random.choice([simulator.phase, simulator.rx, simulator.euler, simulator.echo])
        pulse(random.randrange(QUBITS), random.uniform(0, math.pi))
    survival = abs(simulator.state[0].item()) ** 2
print(survival)
# with holders: finding growth at=leak kept=kept
