# A Weights & Biases run for each job. The curves are kept under logs/ too.
_target_: lightning.pytorch.loggers.WandbLogger
project: hyperskin
entity: null
group: null  # null is the name of the sweep's folder
tags: []
offline: false  # true needs no account; `wandb sync` uploads the run later
images: false  # true uploads picture.png, which shows people from the data set
