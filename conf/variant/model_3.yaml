# @package _global_
# The published model: even and odd bands, the authors' three stages, and 60 epochs of MISR.
defaults:
  - override /model: even_odd

recipe:
  joint: {epochs: 0}
  misr: {epochs: 60}
