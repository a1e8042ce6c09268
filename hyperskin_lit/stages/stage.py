"""What every stage has in common."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from hyperskin_lit.data.batches import Stacks
from hyperskin_lit.data.sample_data import SampleData
from hyperskin_lit.data.samples import HeldOut, Sample
from hyperskin_lit.errors import ConfigError, HyperskinError
from hyperskin_lit.metrics import spectral_angle
from hyperskin_lit.metrics.image_mean import ImageMean
from hyperskin_lit.networks import Reconstructor
from hyperskin_lit.networks.storage import METADATA_KEY, describe
from hyperskin_lit.stages.losses import Loss, WeightedLoss
from hyperskin_lit.stages.pieces import summed_in_pieces
from hyperskin_lit.system.arguments import Positive

DEFAULT_LOSS: Mapping[str | Loss, float] = {"sam": 1, "l1": 3}
WARM_UP = 0.05
"""The share of the steps over which an annealed learning rate rises."""


class Stage[Model: nn.Module](LightningModule):
    """Trains a model, or one part of it. It logs `train/loss`, and `sam` and `rmse` under `val/` and `test/`.

    A subclass writes `forward`, and names the kind of data module that feeds it. It may also write `losses`
    and `spectra`, where its samples are not plain cubes.

    Args:
        model: the whole model, which the stages before and after this one share.
        loss: a function of the prediction and the target, or the weights of a `WeightedLoss`.
        optimizer: an optimiser, or what makes one from the parameters, such as its class.
        scheduler: makes a scheduler from the optimiser. It steps once an epoch, unless it comes in one of
            Lightning's dictionaries that says otherwise.
        learning_rate: None leaves the optimiser's own.
        anneal: warm the learning rate up, let it fall along a cosine over the Trainer's steps, and clip the
            gradient's norm at 1.
        decay: let the learning rate fall along that cosine, without the rest of `anneal`.

    Attributes:
        samples: the data module that `hyperskin train` gives it.
        black: the value that stands for no light in its targets.
        in_pieces: whether each term of `losses` is differentiated, and freed, before the next is computed.
        unaffected_by: how the names start of the model's settings that leave this stage's result alone.
        when_left_out: the model's settings if this stage does not run.
    """

    samples: ClassVar[type[SampleData]]
    black: ClassVar[float] = 0
    in_pieces: ClassVar[bool] = False
    unaffected_by: ClassVar[tuple[str, ...]] = ()
    when_left_out: ClassVar[Mapping[str, Any]] = {}
    name = "stage"

    def __init__(
        self,
        model: Model,
        loss: Loss | Mapping[str | Loss, float] | None = None,
        optimizer: Optimizer | Callable[..., Optimizer] = torch.optim.Adam,
        scheduler: Callable[[Optimizer], Any] | None = None,
        *,
        learning_rate: Positive | None = None,
        anneal: bool = False,
        decay: bool = False,
    ) -> None:
        super().__init__()
        if scheduler is not None and (anneal or decay):
            raise ConfigError("A scheduler replaces `anneal` and `decay`. Set those to false.")
        self.save_hyperparameters({"learning_rate": learning_rate, "anneal": anneal, "decay": decay})
        self.model, self.make_optimizer, self.make_scheduler = model, optimizer, scheduler
        self.loss = (
            loss if callable(loss) else WeightedLoss(DEFAULT_LOSS if loss is None else loss, self.black)
        )
        self.means = nn.ModuleDict({name: ImageMean() for name in ("sam", "rmse")})

    def networks(self) -> list[nn.Module]:
        """Return the modules that this stage trains."""
        return [self.model]

    def losses(self, inputs: Tensor, targets: Tensor) -> Iterator[Tensor]:
        """Yield terms whose sum is the mean loss of some samples."""
        yield self.loss(self._shaped(self(inputs), targets), targets)

    def spectra(self, inputs: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Return the predicted and the true (batch, bands, H, W) of held-out images, in 0..1."""
        return self._shaped(self(inputs), targets), targets

    def conclude(self, data: SampleData) -> None:
        """Fit whatever rests on the final weights. Call it again if other weights are put back."""

    def training_step(self, batch: Stacks | Sequence[Tensor], batch_idx: int) -> Tensor:
        if isinstance(batch, Stacks) or self.in_pieces:
            stacks = batch if isinstance(batch, Stacks) else Stacks([Sample(*batch)], [1])
            loss = summed_in_pieces(self._weighted_losses(stacks), self._trained())
        else:
            loss = torch.stack(list(self.losses(*batch))).sum()
        # For a bar, Lightning reads the loss at every step, and so waits for the device.
        has_bar = self._trainer is not None and self.trainer.progress_bar_callback is not None
        self.log("train/loss", loss, prog_bar=has_bar, sync_dist=True, batch_size=1)
        return loss

    def validation_step(self, batch: Sequence[Any], batch_idx: int) -> None:
        self._score(HeldOut(*batch), "val")

    def test_step(self, batch: Sequence[Any], batch_idx: int) -> None:
        self._score(HeldOut(*batch), "test")

    def configure_optimizers(self) -> Any:
        optimizer = self.make_optimizer
        if not isinstance(optimizer, Optimizer):
            optimizer = optimizer(self._trained())
        for group in optimizer.param_groups:
            group["lr"] = self.hparams["learning_rate"] or group["lr"]
        if self.make_scheduler is not None:
            made = self.make_scheduler(optimizer)
            scheduler = made if isinstance(made, dict) else {"scheduler": made, "monitor": "val/sam"}
        elif self.hparams["anneal"] or self.hparams["decay"]:
            steps, warm = self.trainer.estimated_stepping_batches, self.hparams["anneal"]
            scheduler = {
                "scheduler": LambdaLR(optimizer, lambda n: cosine(n, steps, warm)),
                "interval": "step",
            }
        else:
            return optimizer
        return {"optimizer": optimizer, "lr_scheduler": scheduler}

    def configure_gradient_clipping(
        self,
        optimizer: Optimizer,
        gradient_clip_val: float | None = None,
        gradient_clip_algorithm: str | None = None,
    ) -> None:
        if gradient_clip_val is None and self.hparams["anneal"]:
            nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1, foreach=True)
        else:
            self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)

    def on_train_end(self) -> None:
        """Conclude, and give every process the first one's batch statistics, as DDP does before each step."""
        if isinstance(data := getattr(self.trainer, "datamodule", None), SampleData) and not data.rehearsal:
            self.conclude(data)
        buffers = list(self.model.buffers())
        for own, first in zip(
            buffers, self.trainer.strategy.broadcast([x.cpu() for x in buffers]), strict=True
        ):
            own.copy_(first)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """Describe one of our models, so that the checkpoint can become a model file."""
        if isinstance(model := getattr(self.model, "_orig_mod", self.model), Reconstructor):
            checkpoint[METADATA_KEY] = json.dumps(describe(model))

    def _trained(self) -> list[Tensor]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def _weighted_losses(self, stacks: Stacks) -> Iterable[Tensor]:
        for part, weight in zip(stacks.parts, stacks.weights, strict=True):
            for term in self.losses(*(x.to(self.device, non_blocking=True) for x in part)):
                yield weight * term

    def _shaped(self, predicted: Tensor, targets: Tensor) -> Tensor:
        if predicted.shape != targets.shape:
            raise HyperskinError(
                f"{type(self.model).__name__} gives {tuple(predicted.shape)}, but the targets are "
                f"{tuple(targets.shape)}. It must keep the height and width, and give one channel a band."
            )
        return predicted

    def _score(self, images: HeldOut, prefix: str) -> None:
        predicted, truth = (x.float() for x in self.spectra(images.inputs, images.targets))
        inside = torch.ones_like(truth[:, 0], dtype=torch.bool)
        if images.mask is not None:
            inside &= self._fitted(images.mask, truth)
        lit = inside & truth.any(1)
        values = {
            "sam": _mean(spectral_angle(predicted, truth, dim=1), lit),
            "rmse": _mean((predicted - truth).square().mean(1), inside).sqrt(),
        }
        for name, mean in self.means.items():
            assert isinstance(mean, ImageMean)
            mean.update(values[name], images.number)
            self.log(f"{prefix}/{name}", mean, prog_bar=name == "sam", batch_size=1)

    def _fitted(self, mask: Tensor, like: Tensor) -> Tensor:
        """Bring an image's (H, W) mask to the size of spectra that are padded or subsampled."""
        return nn.functional.adaptive_max_pool2d(mask[None].float(), like.shape[2:]).bool()


def cosine(step: int, steps: float, warm_up: bool) -> float:
    """Return the share of the highest learning rate that one of `steps` steps has. Endless ones have all."""
    if not 0 < steps < math.inf:
        return 1
    warm = min(1, (step + 1) / (WARM_UP * steps)) if warm_up else 1
    return warm * (1 + math.cos(math.pi * step / steps)) / 2


def _mean(values: Tensor, where: Tensor) -> Tensor:
    return values.where(where, 0).flatten(1).sum(1) / where.flatten(1).sum(1).clamp(min=1)
