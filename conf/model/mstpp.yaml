# @package _global_
model:
  name: mstpp
  network:
    _target_: hyperskin_lit.networks.mstpp.MstPlusPlus
  stages:
    direct: hyperskin_lit.stages.direct.DirectStage

  # What each recipe puts into `recipe.direct`, which is the place to override it.
  recipes:
    paper:  # the challenge's
      batch: 2
      crop: 128
      exposure: 1
      optimizer: {_target_: torch.optim.Adam}
      learning_rate: 0.0004
      anneal: false
      sam: 0
      l1: 1
    tuned:  # chosen on validation data for five minutes on a CPU
      batch: 8
      crop: 16
      exposure: 2.5
      optimizer: {_target_: pytorch_optimizer.SOAP, weight_decay: 0}
      learning_rate: 0.003
      anneal: true
      sam: 1
      l1: 3

recipe:
  direct:
    epochs: 10
    share: 1
    batch: ${model.recipes.${recipe.name}.batch}
    stack: ${.batch}
    crop: ${model.recipes.${recipe.name}.crop}
    exposure: ${model.recipes.${recipe.name}.exposure}
    cameras: 0
    noise: 0
    shuffle: true
    optimizer: ${model.recipes.${recipe.name}.optimizer}
    learning_rate: ${model.recipes.${recipe.name}.learning_rate}
    decay: true
    anneal: ${model.recipes.${recipe.name}.anneal}
    loss:
      sam: ${model.recipes.${recipe.name}.sam}
      l1: ${model.recipes.${recipe.name}.l1}
