# @package _global_
# The bottleneck with small matched coefficients set to zero.
defaults:
  - even_odd_denoised
  - override /model: bottleneck
