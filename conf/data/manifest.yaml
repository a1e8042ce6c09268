# Pairs listed in a CSV file with the columns input, cube, mask, subject, camera, split.
defaults:
  - /shared/pairs
  - _self_

_target_: hyperskin_lit.data.sources.ManifestData
name: manifest
root: ???  # the CSV file
