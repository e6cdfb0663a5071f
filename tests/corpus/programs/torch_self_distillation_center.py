# Self-distillation with a centred teacher; the running centre is not detached and chains the teacher's graphs.
# expect: finding growth at=leak
import copy

import torch
import torch.nn.functional as F
from torch import nn

torch.manual_seed(5)
student = nn.Sequential(nn.Linear(96, 1024), nn.GELU(), nn.Linear(1024, 512), nn.GELU(), nn.Linear(512, 64)).cuda()
teacher = copy.deepcopy(student)
optimizer = torch.optim.AdamW(student.parameters(), lr=5e-4)
center = torch.zeros(64, device="cuda")


def augment(x):
    return x + 0.2 * torch.randn_like(x)


for step in range(120):
    batch = torch.randn(256, 96, device="cuda")
    view_a, view_b = augment(batch), augment(batch)
    teacher_out = teacher(view_a)  # @leak
    target = F.softmax((teacher_out - center).detach() / 0.04, dim=-1)
    loss = F.cross_entropy(student(view_b) / 0.1, target)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

    center = 0.9 * center + 0.1 * teacher_out.mean(0)
    for slow, fast in zip(teacher.parameters(), student.parameters()):
        slow.data.lerp_(fast.data, 0.01)
    if step % 30 == 0:
        print(step, round(loss.item(), 4))
