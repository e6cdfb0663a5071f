# Trains a sensor autoencoder with Lightning; validation errors are summarised and cleared every epoch.
# expect: clean
import lightning as L
import torch
from torch import nn
from torch.utils.data import DataLoader


class SensorAutoencoder(L.LightningModule):
    def __init__(self, sensors=200):
        super().__init__()
        self.net = nn.Sequential(nn.Linear(sensors, 64), nn.ELU(), nn.Linear(64, 12), nn.Linear(12, sensors))
        self.errors = []

    def training_step(self, batch, batch_idx):
        return nn.functional.mse_loss(self.net(batch), batch)

    def validation_step(self, batch, batch_idx):
        self.errors.append((self.net(batch) - batch).abs())

    def on_validation_epoch_end(self):
        self.log("alarm_threshold", torch.cat(self.errors).mean(1).quantile(0.99))
        self.errors.clear()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=2e-3)


if __name__ == "__main__":
    L.seed_everything(24)
    readings = torch.randn(4096, 10) @ torch.randn(10, 200)
    trainer = L.Trainer(
        accelerator="gpu",
        devices=1,
        max_epochs=7,
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    train = DataLoader(readings[:3072], batch_size=256, shuffle=True)
    trainer.fit(SensorAutoencoder(), train, DataLoader(readings[3072:], batch_size=128))
    print(trainer.callback_metrics)
