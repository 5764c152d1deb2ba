"""The training loop: seeded, resumable, on one device or on several through torchrun."""

import json
import os
import time
import zlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import distributed, nn
from torch.utils.data import DataLoader
from tqdm import tqdm

from roombox.errors import BackendError, InputError, RoomboxError
from roombox.files import replacing
from roombox_export.network.precision import keep_depthwise_in_float, mixed_precision, working_type
from roombox_export.network.transfer import TransferNetwork
from roombox_export.network.weights import restore_state, save_weights, trained_state
from roombox_export.training.examples import Examples
from roombox_export.training.optimiser import make_optimisers, rate_factor
from roombox_export.training.stages import Stage

_CHECKPOINT_SECONDS = 60
_REPORTS_PER_STAGE = 10


@dataclass(frozen=True)
class Run:
    folder: Path
    """Gets checkpoint.pt, log.jsonl, and the weights after each stage and at the end."""
    batch_size: int = 16
    """For each process."""
    seed: int = 0
    device: str = "auto"
    workers: int = 0

    def torch_device(self) -> torch.device:
        """This process's own, made current."""
        if self.device == "cuda" and not torch.cuda.is_available():
            raise BackendError("PyTorch finds no CUDA GPU here: train with --device cpu")
        if self.device == "cpu" or not torch.cuda.is_available():
            return torch.device("cpu")
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", 0)))
        return torch.device("cuda", torch.cuda.current_device())


class Trainer:
    def __init__(
        self,
        network: TransferNetwork,
        stages: list[Stage],
        run: Run,
        validate: Callable[[TransferNetwork, Stage], dict[str, float]],
    ) -> None:
        self._stages, self._run, self._validate = stages, run, validate
        self._rank, self._processes = int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))
        self._device = run.torch_device()
        if self._device.type == "cpu":
            keep_depthwise_in_float(network)
        self._network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._checkpoint = run.folder / "checkpoint.pt"
        self._recipe = {
            "backbone": network.backbone_name,
            "seed": run.seed,
            "batch size": run.batch_size * self._processes,
            "stages": [[s.name, s.steps, s.rate, [[f.name, f.share] for f in s.feeds]] for s in stages],
        }

    def train(self) -> Path:
        """Run what is left of the stages, and return the weights' path."""
        saved = self._resume()
        if self._processes > 1:
            distributed.init_process_group("nccl" if self._device.type == "cuda" else "gloo")
        try:
            for number, stage in enumerate(self._stages):
                if number >= saved.get("stage", 0):
                    self._train_stage(number, stage, saved if number == saved.get("stage") else {})
        finally:
            if self._processes > 1:
                distributed.destroy_process_group()
        weights = self._run.folder / "weights.safetensors"
        if self._rank == 0:
            save_weights(self._network, weights)
        return weights

    def _resume(self) -> dict[str, Any]:
        if not self._checkpoint.exists():
            return {}
        saved: dict[str, Any] = torch.load(self._checkpoint, map_location=self._device)
        changed = [key for key, value in self._recipe.items() if saved["recipe"][key] != value]
        if changed:
            raise InputError(
                f"{self._run.folder} holds a run that differs in its {' and '.join(changed)}: "
                "repeat that run's command to resume it, or choose another folder"
            )
        restore_state(self._network, saved["network"])
        return saved

    def _train_stage(self, number: int, stage: Stage, saved: dict[str, Any]) -> None:
        stage.unfreeze(self._network)
        optimisers = make_optimisers(self._network, stage.rate)
        rates = [group["lr"] for optimiser in optimisers for group in optimiser.param_groups]
        for optimiser, state in zip(optimisers, saved.get("optimisers", []), strict=False):
            optimiser.load_state_dict(state)
        groups = [group for optimiser in optimisers for group in optimiser.param_groups]
        model: nn.Module = self._network
        if self._processes > 1:
            model = nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)
        start = saved.get("step", 0)
        quiet = True if self._rank else None
        batches = tqdm(self._batches(stage, start), stage.name, stage.steps, initial=start, disable=quiet)
        recent: dict[str, list[float]] = defaultdict(list)
        saved_at = time.monotonic()
        for done, batch in enumerate(batches, start + 1):
            torch.manual_seed(self._run.seed + done * self._processes + self._rank)
            for group, rate in zip(groups, rates, strict=True):
                group["lr"] = rate * rate_factor(done - 1, stage.steps)
            for name, loss in self._step(model, stage, batch, optimisers).items():
                recent[name].append(loss)
            if self._rank:
                continue
            if done == stage.steps or done % max(stage.steps // _REPORTS_PER_STAGE, 1) == 0:
                self._report(stage, done, {name: sum(losses) / len(losses) for name, losses in recent.items()})
                recent.clear()
            if done == stage.steps:
                save_weights(self._network, self._run.folder / f"{stage.name}.safetensors")
            if done == stage.steps or time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
                self._save(number, done, optimisers)
                saved_at = time.monotonic()

    def _batches(self, stage: Stage, start: int) -> DataLoader[Any]:
        stride = self._run.batch_size * self._processes
        return DataLoader(
            Examples(stage.feeds, self._network, self._run.seed + zlib.crc32(stage.name.encode())),
            self._run.batch_size,
            sampler=range(start * stride + self._rank, stage.steps * stride, self._processes),
            # A cached front is computed by the network itself, which lives in this process.
            num_workers=0 if self._network.backbone.mostly_frozen else self._run.workers,
        )

    def _step(
        self, model: nn.Module, stage: Stage, batch: dict[str, torch.Tensor], optimisers: list[torch.optim.Optimizer]
    ) -> dict[str, float]:
        batch = {name: tensor.to(self._device) for name, tensor in batch.items()}
        batch |= {name: batch[name].permute(0, 3, 1, 2).float().contiguous() for name in ("maps", "surfaces")}
        front = batch["front"].permute(0, 3, 1, 2).to(working_type(self._device)) if "front" in batch else None
        with mixed_precision(self._device):
            logits = model(batch["frames"], front)
        losses = stage.losses(logits.float(), batch)
        total = torch.stack(list(losses.values())).sum()
        if not total.isfinite():
            raise RoomboxError(f"the {stage.name} loss is no longer finite: train again with a lower --rate")
        model.zero_grad()
        total.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 3.0)
        for optimiser in optimisers:
            optimiser.step()
        return {name: loss.item() for name, loss in losses.items()}

    def _report(self, stage: Stage, done: int, losses: dict[str, float]) -> None:
        figures = {"loss": sum(losses.values())} | losses | self._validate(self._network.eval(), stage)
        stage.unfreeze(self._network)
        tqdm.write(f"{stage.name} {done}/{stage.steps}: " + ", ".join(f"{k} {v:.3f}" for k, v in figures.items()))
        self._run.folder.mkdir(parents=True, exist_ok=True)
        with (self._run.folder / "log.jsonl").open("a") as log:
            print(json.dumps({"stage": stage.name, "step": done} | figures), file=log)

    def _save(self, stage: int, step: int, optimisers: list[torch.optim.Optimizer]) -> None:
        state = {"recipe": self._recipe, "stage": stage, "step": step, "network": trained_state(self._network)}
        with replacing(self._checkpoint) as scratch:
            torch.save(state | {"optimisers": [optimiser.state_dict() for optimiser in optimisers]}, scratch)
