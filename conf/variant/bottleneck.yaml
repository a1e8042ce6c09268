# @package _global_
# Model 3 with one narrowing pair of networks for all bands.
defaults:
  - model_3
  - override /model: bottleneck
