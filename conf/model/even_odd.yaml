# The published model: alternate bands share a pair of networks.
defaults:
  - /shared/scattering_model
  - _self_

name: even_odd

network:
  split: even_odd
