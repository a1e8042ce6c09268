# @package _global_
# What `make demo` gives each of its two models.

budget: 90
