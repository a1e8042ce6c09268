"""The guided model against our own MST++, which is faster than its literal layers."""

import torch

from experiments.bench import mstpp
from experiments.bench.contest import Contest, Work
from experiments.bench.inputs import Inputs
from experiments.paper.commands import composed
from hyperskin_lit.cli.building import build_model
from hyperskin_lit.networks.released import HYPER_SKIN


def inference(inputs: Inputs) -> Work:
    torch.manual_seed(0)
    return mstpp.predicting(build_model(composed("train", ["model=guided"]), HYPER_SKIN), inputs)


GUIDED = Contest("`guided` against MST++", inference, [mstpp.inference], 50, None, None)
