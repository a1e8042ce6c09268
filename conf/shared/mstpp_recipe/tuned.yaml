# Chosen on validation data for five minutes on a CPU. docs/recipes.md describes each key.
epochs: 10
batch: 8
stack: ${.batch}
crop: 16
exposure: 2.5
cameras: 0
noise: 0
jpeg: 0
shuffle: true
optimizer: {_target_: pytorch_optimizer.SOAP, weight_decay: 0}
learning_rate: 0.003
anneal: true
loss: {sam: 1, l1: 3}
keep: last
