"""The challenge's checkpoint of MST++: `mstpp.pt`."""

import re
from collections.abc import Mapping

from torch import Tensor

from hyperskin_lit.networks.mstpp import MstPlusPlus
from hyperskin_lit.networks.signature import Signature

RENAMINGS = {
    r"^module\.": "",
    r"^conv_in|embedding": "first",
    r"^conv_out|mapping": "last",
    r"^body": "u_nets",
    r"encoder_layers\.(\d)\.0": r"encoders.\1",
    r"encoder_layers\.(\d)\.1": r"downs.\1",
    r"bottleneck": "middle",
    r"decoder_layers\.(\d)\.0": r"merges.\1.up",
    r"decoder_layers\.(\d)\.1": r"merges.\1.fuse",
    r"decoder_layers\.(\d)\.2": r"decoders.\1",
    r"blocks\.0\.0": "attention",
    r"blocks\.0\.1": "feed_forward",
    r"to_q": "query",
    r"to_k": "key",
    r"to_v": "value",
    r"proj": "projection",
    r"rescale": "scale",
    r"pos_emb": "position",
    r"fn\.net\.0": "widen",
    r"fn\.net\.2": "depthwise",
    r"fn\.net\.4": "narrow",
}


def our_name(key: str) -> str:
    """Translate the name of a released tensor."""
    for pattern, name in RENAMINGS.items():
        key = re.sub(pattern, name, key)
    return key


def from_released_mstpp(released: Mapping[str, Tensor], signature: Signature) -> MstPlusPlus:
    """Build MST++ from the checkpoint's tensors. Its 1x1 convolutions become matrices."""
    model = MstPlusPlus(signature)
    model.load_state_dict({our_name(k): x.squeeze((2, 3)) if x.ndim == 4 else x for k, x in released.items()})
    return model.eval()
