# @package _global_
# The challenge's baseline.
defaults:
  - override /model: mstpp
