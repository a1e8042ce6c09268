# @package _global_
# The three ways to share the bands between networks.

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      variant: model_3,vis_nir,bottleneck
      seed: 0,1,2
