# The challenge's recipe. docs/recipes.md describes each key.
epochs: 10
batch: 2
stack: ${.batch}
crop: 128
exposure: 1
cameras: 0
noise: 0
jpeg: 0
shuffle: true
optimizer: {_target_: torch.optim.Adam}
learning_rate: 0.0004
anneal: false
decay: true
loss: {sam: 0, l1: 1}
keep: last
