# Synthetic faces, six images a person.
defaults:
  - /shared/pairs
  - _self_

_target_: hyperskin_lit.data.sources.PhantomData
name: phantom
people: 16
test_people: 3
size: 128
seed: 0
task: msi  # or rgb
