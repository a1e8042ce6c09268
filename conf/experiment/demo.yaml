# @package _global_
# What `make demo` runs: about five minutes in all on two cores.

budget: 220
