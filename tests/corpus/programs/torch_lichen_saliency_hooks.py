# Computes activation maps for lichen photos, adding a hook per call whose closure keeps that call's feature map.
# expect: finding growth at=leak
import torch
import torchvision


def activation_map(model, images):
    captured = {}

    def grab(module, inputs, output):
        if "features" not in captured:
            captured["features"] = output.detach().clone()  # @leak

    model.layer2.register_forward_hook(grab)
    with torch.no_grad():
        species = model(images).argmax(1)
    heat = captured["features"].mean(1)
    return species.cpu(), (heat / heat.amax((1, 2), keepdim=True)).cpu()


def main():
    torch.manual_seed(11)
    model = torchvision.models.resnet18(num_classes=40).cuda().eval()
    coverage = []
    for _ in range(90):
        images = torch.rand(8, 3, 224, 224, device="cuda")
        _, heat = activation_map(model, images)
        coverage.append((heat > 0.8).float().mean().item())
    print("mean coverage", sum(coverage) / len(coverage))


if __name__ == "__main__":
    main()
