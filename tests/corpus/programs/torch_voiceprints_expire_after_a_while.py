# Verifies callers against voiceprints that expire after 150 ticks, while traffic rises and falls through three days.
# expect: quiet
import math
import random

import torch
import torch.nn.functional as F

random.seed(118)
torch.manual_seed(118)
projection = torch.randn(80, 512, device="cuda")
prints, accepted = {}, 0
for tick in range(1500):
    for caller in [caller for caller, (expiry, _) in prints.items() if expiry <= tick]:
        del prints[caller]
    traffic = 1.2 - 0.7 * math.cos(2 * math.pi * tick / 500)
    for _ in range(int(traffic + random.random())):
        caller = random.randrange(1200)
        voice = F.normalize(torch.randn(64, 80, device="cuda") @ projection)
        if caller in prints:
            accepted += (voice * prints[caller][1]).sum().item() > 0
        else:
            prints[caller] = tick + 150, voice
print(accepted, "accepted")
