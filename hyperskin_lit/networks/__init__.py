"""Plain `nn.Module`s, and the models assembled from them."""

from hyperskin_lit.networks.reconstructor import Reconstructor
from hyperskin_lit.networks.signature import Signature
from hyperskin_lit.networks.storage import load_model, save_model

__all__ = ["Reconstructor", "Signature", "load_model", "save_model"]
