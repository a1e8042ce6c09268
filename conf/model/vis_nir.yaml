# One pair of networks for the bands up to 700 nm, and one for the rest.
defaults:
  - /shared/scattering_model
  - _self_

name: vis_nir

network:
  split: vis_nir
