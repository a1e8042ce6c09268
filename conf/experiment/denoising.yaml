# @package _global_
# Even/odd and the bottleneck, each without and with denoising.

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      variant: model_3,even_odd_denoised,bottleneck,bottleneck_denoised
      seed: 0,1,2
