# Trains a tapestry weave classifier in mixed precision on images that get larger at each stage.
# expect: clean
import timm
import torch
import torch.nn.functional as F


def train_stage(model, optimizer, side):
    for _ in range(20):
        images = torch.randn(48, 3, side, side, device="cuda")
        labels = torch.randint(12, (48,), device="cuda")
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = F.cross_entropy(model(images), labels, label_smoothing=0.1)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return loss.item()


def main():
    torch.manual_seed(34)
    model = timm.create_model("resnet18", pretrained=False, num_classes=12).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    for side in (64, 96, 128, 192, 256, 320):
        print(side, f"{train_stage(model, optimizer, side):.3f}")


if __name__ == "__main__":
    main()
