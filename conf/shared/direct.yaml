# @package _global_
# A start for a new model: one stage, from MSI crops to the cube. docs/recipes.md describes each key.

model:
  stages:
    direct: hyperskin_lit.stages.reconstruction.ReconstructionModule

recipe:
  direct:
    epochs: 40
    batch: 8
    stack: ${.batch}
    crop: 32
    exposure: 2.5
    cameras: 0
    noise: 0
    jpeg: 0
    shuffle: true
    optimizer:
      _target_: torch.optim.Adam
    learning_rate: 0.002
    anneal: true
    loss: {sam: 1, l1: 3}
    keep: last
