# Chosen on validation data for minutes on a CPU. hyperskin_lit/stages/schedule.py describes each key.
name: tuned

network:
  matching_width: 256
  inverse_widths: [64, 64]
  misr_width: 150
  misr_percentile: 0
  misr_residual: true

matching:
  epochs: 10
  share: 0.08
  batch: 16
  stack: ${.batch}
  crop: 32
  shuffle: true
  learning_rate: 0.003
  anneal: true
  loss: {l1: 1}
  calibrate: true

inverse:
  epochs: 10
  share: 0.15
  batch: 8
  stack: ${.batch}
  recompute: false
  crop: 32
  shuffle: true
  learning_rate: 0.0005
  anneal: true
  loss: {sam: 1, l1: 1.5}
  calibrate: true

joint:
  epochs: 40
  share: 0.72
  batch: 8
  stack: ${.batch}
  crop: 32
  exposure: 1.5
  shuffle: true
  learning_rate: 0.0005
  anneal: true
  loss: {sam: 1, l1: 1.5}
  calibrate: true

misr:
  epochs: 60
  share: 0.05
  batch: 8
  stack: ${.batch}
  crop: 16
  pixels: 65536
  shuffle: true
  learning_rate: 0.001
  anneal: true
  loss: {sam: 1, l1: 1.5}
