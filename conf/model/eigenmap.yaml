name: eigenmap
network:
  _target_: hyperskin_lit.networks.eigenmap.EigenmapModel
  samples: 2000  # training pixels that the model keeps
  dimensions: 32  # of both embeddings
  neighbours: 32  # in the graphs, the extension and the pre-image
  dark: 0.005  # added to every brightness before dividing by it
stages: {}
