"""The guided model against MST++: our own, and the slower literal layers."""

from functools import partial

import torch

from experiments.bench import mstpp
from experiments.bench.contest import Contest, Work
from experiments.bench.inputs import Inputs
from hyperskin_lit.networks import Reconstructor, Signature
from hyperskin_lit.networks.released import HYPER_SKIN
from hyperskin_lit.runs.building import new_model
from hyperskin_lit.runs.composing import job_of


def default_model(signature: Signature) -> Reconstructor:
    """Return the network that `hyperskin train` would start from."""
    torch.manual_seed(0)
    job = job_of("train", ["model=guided"])
    with job.classes():
        return new_model(job.settings.model.network, signature)


def inference(inputs: Inputs) -> Work:
    return mstpp.predicting(default_model(HYPER_SKIN), inputs)


LITERAL = partial(mstpp.inference, peer=True)

GUIDED = {
    "guided": Contest("`guided` against our MST++", inference, [mstpp.inference], 50, 100, None),
    "guided-literal": Contest(
        "`guided` against literal MST++", inference, [LITERAL], 50, None, None, peer_rounds=1
    ),
}
