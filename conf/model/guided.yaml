# @package _global_
# Chosen on folds of the training scenes. docs/recipes.md describes the recipe's keys.
defaults:
  - /shared/scattering
  - _self_

model:
  name: guided
  network:
    _target_: hyperskin_lit.networks.guided.GuidedModel
    J: ${scattering.J}
    L: ${scattering.L}
    backend: ${scattering.backend}
    width: 64
    context_width: 96
    texture: true
    denoise: true
  stages:
    guided: hyperskin_lit.stages.guided.GuidedStage

recipe:
  guided:
    epochs: 12
    capped: true
    batch: 2048
    crop: 256
    exposure: 2.5
    cameras: 0
    noise: 0.03
    jpeg: 0.3
    jitter: 0.3
    shuffle: true
    optimizer:
      _target_: pytorch_optimizer.SOAP
      weight_decay: 0
      precondition_frequency: 20
    learning_rate: 0.006
    anneal: true
    loss: {sam: 1, l1: 3}
    keep: last
    calibrate: true
