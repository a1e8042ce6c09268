name: linear
network:
  _target_: hyperskin_lit.networks.linear.LinearModel
stages: {}
