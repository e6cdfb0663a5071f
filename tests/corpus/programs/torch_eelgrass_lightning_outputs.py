# Trains an eelgrass segmenter in Lightning and keeps all epochs' probability maps in a list that is never cleared.
# expect: finding growth at=leak
import lightning as L
import torch
import torch.nn.functional as F
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Segmenter(L.LightningModule):
    def __init__(self):
        super().__init__()
        self.net = nn.Sequential(nn.Conv2d(3, 24, 3, padding=1), nn.ReLU(), nn.Conv2d(24, 6, 3, padding=1))
        self.step_outputs = []

    def training_step(self, batch, batch_idx):
        tiles, masks = batch
        logits = self.net(tiles)
        self.step_outputs.append(logits.detach().softmax(1))  # @leak
        return F.cross_entropy(logits, masks)

    def on_train_epoch_end(self):
        latest = self.step_outputs[-self.trainer.num_training_batches :]
        confidence = sum(p.amax(1).mean().item() for p in latest) / len(latest)
        print(f"epoch {self.current_epoch}: confidence {confidence:.3f}")

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=2e-3)


L.seed_everything(4)
tiles = torch.rand(160, 3, 96, 96)
loader = DataLoader(TensorDataset(tiles, (tiles[:, 1] * 6).long().clamp(max=5)), batch_size=16, shuffle=True)
trainer = L.Trainer(
    max_epochs=12, accelerator="gpu", devices=1, logger=False, enable_checkpointing=False, enable_progress_bar=False
)
trainer.fit(Segmenter(), loader)
