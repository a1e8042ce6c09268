# Each stage's loss curve, under logs/ in the run's folder.
_target_: lightning.pytorch.loggers.CSVLogger
