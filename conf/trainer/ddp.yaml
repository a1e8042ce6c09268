# Lightning's DDP. The processes share each step's batch, so the recipe means the same on any number of them.
defaults:
  - default
  - _self_

strategy: ddp
devices: auto  # for each node: a count of GPUs or CPU processes, a list of GPUs, or auto for every GPU
num_nodes: 1
