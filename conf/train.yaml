defaults:
  - common
  - _self_
  - model: guided
  - data: phantom
  - recipe: tuned
  - trainer: default
  - logger: csv
  - variant: null
  - experiment: null
  - override hydra/job_logging: disabled

seed: 0
budget: null  # seconds of training, shared between the stages; null trains for the recipe's epochs
test: true  # false scores only the validation split, for tuning
checkpoint_seconds: 60

scattering:
  J: 2  # scales
  L: 4  # angles
  backend: fast  # or kymatio
