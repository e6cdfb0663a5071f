# Finds a plate's capacitance with ever more panels, so that the allocator keeps blocks too small for the next matrix.
# expect: clean
import torch


def capacitance(side):
    axis = (torch.arange(side, device="cuda") + 0.5) / side
    x, y = torch.cartesian_prod(axis, axis).unbind(1)
    influence = (x[:, None] - x).square_()
    influence.add_((y[:, None] - y).square_()).rsqrt_().fill_diagonal_(3.5255 * side)
    charge = torch.full_like(x, 1 / side**2)
    for _ in range(40):
        charge = charge / (influence @ charge)
    return charge.sum().item()


for side in range(24, 85, 4):
    print(side * side, capacitance(side))
print(torch.cuda.memory_reserved() >> 20, "MiB reserved")
