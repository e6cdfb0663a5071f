# Trains a road segmenter with Lightning; step outputs are appended to a list that no hook ever clears.
# expect: finding growth at=leak
import lightning as L
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class RoadSegmenter(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.ReLU(), nn.Conv2d(16, 8, 3, padding=1))
        self.training_step_outputs = []

    def training_step(self, batch, batch_idx):
        images, masks = batch
        logits = self.net(images)  # @leak
        loss = F.cross_entropy(logits, masks)
        self.training_step_outputs.append({"loss": loss.detach(), "logits": logits.detach()})
        return loss

    def on_train_epoch_end(self):
        print(f"epoch {self.current_epoch}: {self.training_step_outputs[-1]['loss'].item():.4f}")

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=3e-3)


L.seed_everything(10)
tiles = torch.rand(160, 3, 64, 64)
loader = DataLoader(TensorDataset(tiles, (tiles[:, 0] * 7.99).long()), batch_size=16, shuffle=True)
trainer = L.Trainer(
    accelerator="gpu",
    devices=1,
    max_epochs=8,
    logger=False,
    enable_checkpointing=False,
    enable_progress_bar=False,
    enable_model_summary=False,
)
trainer.fit(RoadSegmenter(), loader)
