"""Lightning, configured by Hydra."""

import hydra
import lightning
import torch
from hydra.core.hydra_config import HydraConfig
from lightning.pytorch.loggers import CSVLogger


class Line(lightning.LightningModule):
    def __init__(self, lr):
        super().__init__()
        self.lr, self.layer = lr, torch.nn.Linear(1, 1)

    def training_step(self, batch, _):
        loss = (self.layer(batch) - 2 * batch).square().mean()
        self.log("train_loss", loss)
        return loss

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), self.lr)


@hydra.main(version_base=None)
def main(config):
    logger = CSVLogger(HydraConfig.get().runtime.output_dir)
    trainer = lightning.Trainer(max_epochs=2, logger=logger, log_every_n_steps=1, enable_checkpointing=False)
    trainer.fit(Line(config.lr), torch.utils.data.DataLoader(torch.randn(8, 1), batch_size=4))


main()
