# Teardown sets its process groups to None, but PyTorch's own table keeps each with its communicator.
# env: NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1
# read: run
# expect: finding growth|possible_growth at=reduce
# says: destroy_process_group|ncclCommDestroy
import os

import pynvml
import torch
import torch.distributed as dist

pynvml.nvmlInit()


def own_mib():
    listed = pynvml.nvmlDeviceGetComputeRunningProcesses(pynvml.nvmlDeviceGetHandleByIndex(0))
    return sum(p.usedGpuMemory for p in listed if p.pid == os.getpid()) >> 20


dist.init_process_group("nccl", store=dist.HashStore(), rank=0, world_size=1)
marks = []
for _ in range(6):
    group = dist.new_group([0])  # @group
    for _ in range(50):
        dist.all_reduce(torch.ones(1 << 20, device="cuda"), group=group)  # @reduce
    torch.cuda.synchronize()
    group = None
    marks.append(own_mib())
print("REPRODUCED:" if marks[-1] - marks[0] > 200 else "NOT REPRODUCED:", "MiB after each teardown", marks)
