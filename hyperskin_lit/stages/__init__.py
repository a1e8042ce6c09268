"""A `LightningModule` for each stage of training, and the runner that orders them."""
