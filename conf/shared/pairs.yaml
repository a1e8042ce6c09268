# @package data
# What every data set takes.

fold: null  # which fold of people to hold out, from 0; null keeps the data set's own splits
folds: 5
scale: null  # the stored value that stands for 1, where the files are not in 0..1
input_scale: ${.scale}  # the same for the inputs, if it differs; photos need none
coding: null  # of the inputs, linear or gamma; null takes photos as gamma and cubes as linear
wavelengths: null  # in nm, as [first,last] or one for each band; null takes them from the files
workers: null  # loader processes; null is none on a CPU and up to 8 with a GPU
