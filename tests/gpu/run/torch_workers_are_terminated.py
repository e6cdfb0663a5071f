# Healthy workers of every usual kind, some of which end by SIGTERM with tensors live. None of them is a doubt.
# read: run
# expect: processes 3
# never says: incomplete_record|was not seen|could not be checked
import subprocess
import time

import torch
import torch.multiprocessing


def serve(ready):
    weights = torch.ones(1 << 24, device="cuda")
    ready.set()
    time.sleep(60)
    return weights


if __name__ == "__main__":
    for batch in torch.utils.data.DataLoader(torch.rand(256, 64), batch_size=32, num_workers=2):
        batch.cuda().sum().item()
    subprocess.run(["nvidia-smi"], check=True, capture_output=True)
    context = torch.multiprocessing.get_context("spawn")
    for _ in range(2):
        ready = context.Event()
        context.Process(target=serve, args=(ready,), daemon=True).start()
        ready.wait()
