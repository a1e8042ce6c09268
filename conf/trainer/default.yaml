# One device. Add any other argument of Lightning's Trainer with +trainer.NAME=VALUE.
_target_: lightning.pytorch.Trainer
accelerator: auto  # or cpu, gpu
precision: 32  # or bf16-mixed
