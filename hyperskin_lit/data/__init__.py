"""Layouts, manifests, the phantom, and the `LightningDataModule`s that stream them."""
