# @package _global_
# Model 3 with small matched coefficients set to zero.
defaults:
  - model_3

model:
  network: {denoise: 0.005}
