# @package _global_
# Model 3 with half the MISR epochs.
defaults:
  - model_3

recipe:
  misr: {epochs: 30}
