# @package _global_
# Model 3 with the recipe's joint stage, which trains matching and inverse together. recipe=paper has none.
defaults:
  - override /model: even_odd

recipe:
  misr: {epochs: 60}
