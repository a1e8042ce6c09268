# @package _global_
# Model 3 with one pair of networks for the visible bands and one for the infrared.
defaults:
  - model_3
  - override /model: vis_nir
