# @package _global_
# The paper's Table 2: the baseline, and the scattering model with 0, 30 and 60 epochs of MISR.
# Its forerunner, fusion by eigenmaps, is added.

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      variant: mstpp,model_1,model_2,model_3,eigenmap
      seed: 0,1,2
