# One pair of networks for all the bands, with an inverse that narrows.
defaults:
  - /shared/scattering_model
  - _self_

name: bottleneck

network:
  split: one_group
  halving: true  # where the recipe gives no inverse widths: 1525, 762, 381, 61 channels, a reading of the paper
