# Runs seven members of an ocean ensemble on a worker, and its list of futures holds each one's whole field.
# expect: finding growth at=leak
from concurrent.futures import ThreadPoolExecutor

import torch

torch.manual_seed(103)
torch.cuda.set_per_process_memory_fraction((4 << 30) / torch.cuda.get_device_properties(0).total_memory)


def simulate(mixing):
    temperature = torch.empty(30, 2048, 2048, device="cuda")  # @leak
    temperature.normal_(12, 3)
    for _ in range(8):
        for depth in range(len(temperature) - 1):
            flux = temperature[depth] - temperature[depth + 1]
            temperature[depth].sub_(flux, alpha=mixing)
            temperature[depth + 1].add_(flux, alpha=mixing)
    return temperature


futures = []
with ThreadPoolExecutor(1) as pool:
    for member in range(7):
        futures.append(pool.submit(simulate, 0.05 * (member + 1)))  # @kept
        print(member, futures[-1].result()[0].std().item())
print(sum(future.done() for future in futures), "members finished")
# with holders: finding growth at=leak kept=kept
