# Trains ResNet-18 in mixed precision with a one-cycle schedule and validates after each epoch.
# expect: clean
import torch
import torch.nn.functional as F
from torchvision.models import resnet18

torch.manual_seed(15)
EPOCHS, BATCH = 5, 64
images, labels = torch.randn(640, 3, 32, 32), torch.randint(10, (640,))
model = resnet18(weights=None, num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.05, momentum=0.9, weight_decay=5e-4)
schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.05, total_steps=EPOCHS * 8)

for epoch in range(EPOCHS):
    model.train()
    running = torch.zeros((), device="cuda")
    for rows in torch.randperm(512).split(BATCH):
        with torch.autocast("cuda", dtype=torch.bfloat16):
            loss = F.cross_entropy(model(images[rows].cuda()), labels[rows].cuda())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        running += loss.detach()

    model.eval()
    correct = 0
    with torch.no_grad(), torch.autocast("cuda", dtype=torch.bfloat16):
        for x, y in zip(images[512:].split(BATCH), labels[512:].split(BATCH)):
            correct += (model(x.cuda()).argmax(1).cpu() == y).sum().item()
    print(f"epoch {epoch}: loss {running.item() / 8:.3f} accuracy {correct / 128:.3f}")
