# Paired files in any layout of Hyper-Skin.
defaults:
  - /shared/pairs
  - _self_

_target_: hyperskin_lit.data.sources.HyperSkinData
name: hyperskin
root: null
task: null  # msi (to VIS and NIR) or rgb (to VIS); null takes msi where there is any
camera: null  # which MSI_<camera> folders, or all; null takes CIE where a split has it

# Folders that lie elsewhere, each with images or with train/, valid/ and test/ in it.
msi: null
rgb: null
vis: null
nir: null
mask: null
