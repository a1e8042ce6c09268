# @package _global_
# Model 3 with the recipe's joint stage, which trains matching and inverse together. recipe=paper has none.

recipe:
  misr: {epochs: 60}
