# @package _global_
# The scattering model's forerunner.
defaults:
  - override /model: eigenmap
