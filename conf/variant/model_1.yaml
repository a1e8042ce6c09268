# @package _global_
# Model 3 without MISR.
defaults:
  - model_3

recipe:
  misr: {epochs: 0}
