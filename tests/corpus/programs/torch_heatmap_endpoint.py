# Serves activation heat maps; every request adds a forward hook that is never removed and holds its own copy.
# expect: finding growth at=leak
import torch
from torchvision.models import resnet18


class ActivationMap:
    def __init__(self, layer):
        self.activation = None
        layer.register_forward_hook(self.save)

    def save(self, module, inputs, output):
        self.activation = output.detach().clone()  # @leak

    def render(self):
        heat = self.activation.mean(1)
        return (heat / heat.amax()).cpu()


@torch.no_grad()
def explain(model, images):
    mapper = ActivationMap(model.layer2)
    labels = model(images.cuda()).argmax(1)
    return labels.tolist(), mapper.render()


def main():
    torch.manual_seed(1)
    model = resnet18(weights=None).cuda().eval()
    for request in range(50):
        labels, heat = explain(model, torch.rand(4, 3, 160, 160))
        if request % 10 == 0:
            print(request, labels, tuple(heat.shape))


if __name__ == "__main__":
    main()
