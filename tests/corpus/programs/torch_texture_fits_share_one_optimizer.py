# Fits a texture to each photograph in turn, adding each as a parameter group to one optimizer that outlives them.
# expect: finding growth at=leak
import torch
import torch.nn.functional as F

torch.manual_seed(112)
gain = torch.ones(3, 1, 1, device="cuda", requires_grad=True)
optimizer = torch.optim.SGD([gain], lr=1e-3)
shading = torch.rand(1, 512, 512, device="cuda")


def fit(photograph):
    texture = torch.full((3, 512, 512), 0.5, device="cuda", requires_grad=True)  # @leak
    optimizer.add_param_group({"params": [texture], "lr": 1e4})  # @kept
    for _ in range(12):
        loss = F.mse_loss(F.avg_pool2d(texture * shading * gain, 2), photograph)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return loss.item()


errors = [fit(torch.rand(3, 256, 256, device="cuda")) for _ in range(70)]
print(sum(errors) / len(errors))
# with holders: finding growth at=leak kept=kept
