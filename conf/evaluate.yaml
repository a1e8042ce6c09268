defaults:
  - common
  - _self_
  - data: phantom
  - trainer: default
  - override hydra/job_logging: disabled

weights: ???  # a model.safetensors, or its run's folder
