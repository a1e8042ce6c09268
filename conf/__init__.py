"""Hydra configs, installed as `hyperskin_lit.conf`."""
