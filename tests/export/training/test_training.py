import json
import subprocess
import sys

import cv2
import pytest
import torch
from safetensors.torch import load_file

import roombox
from roombox.commands.main import main
from roombox_export.network.transfer import TransferNetwork
from roombox_export.training import loop

pytestmark = pytest.mark.usefixtures("empty_cache")
TINY = ["--no-pretrained", "--renders", "4", "--batch-size", "4", "--validation-count", "1"]


def train(folder, *steps):
    return main(["train", str(folder), *TINY, "--steps", *map(str, steps)])


def test_all_three_stages_lower_their_loss_and_the_result_exports(tmp_path, demo_frames):
    assert train(tmp_path, 10, 10, 20) == 0
    log = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    for stage in ("semantics", "transfer", "layout"):
        losses = [entry["loss"] for entry in log if entry["stage"] == stage]
        assert sum(losses[-3:]) < 0.9 * sum(losses[:3]), stage
    first, second = (load_file(tmp_path / f"{stage}.safetensors") for stage in ("semantics", "transfer"))
    assert {name for name in first if not first[name].equal(second[name])} == {"transfer.weight", "transfer.bias"}
    assert main(["export", "--model", str(tmp_path / "weights.safetensors"), "-o", str(tmp_path / "tiny.onnx")]) == 0
    assert roombox.estimate(demo_frames[0], model=tmp_path / "tiny.onnx").timings["network"] > 0


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch, capsys):
    assert train(tmp_path / "whole", 1, 1, 4) == 0
    save = loop.Trainer._save

    def save_then_stop(self, stage, step, optimisers):
        save(self, stage, step, optimisers)
        if (stage, step) == (2, 2):
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(loop.Trainer, "_save", save_then_stop)
        assert train(tmp_path / "stopped", 1, 1, 4) == 130
    assert train(tmp_path / "stopped", 1, 1, 5) == 2
    assert "differs in its stages" in capsys.readouterr().err
    assert train(tmp_path / "stopped", 1, 1, 4) == 0
    whole, resumed = (load_file(tmp_path / name / "weights.safetensors") for name in ("whole", "stopped"))
    torch.testing.assert_close(resumed, whole)


def test_two_processes_train_one_model_through_torchrun(tmp_path):
    launch = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = ["--nproc-per-node=2", "-m", "roombox", "train", tmp_path, *TINY, "--steps", "1", "1", "1"]
    subprocess.run([*launch, *command], check=True, timeout=300)
    assert torch.load(tmp_path / "checkpoint.pt")["recipe"]["batch size"] == 8
    assert len((tmp_path / "log.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("backbone", ["dinov2", "resnet101"])
def test_the_other_backbones_train_all_but_their_front(backbone):
    network = TransferNetwork(backbone, pretrained=False).train()
    logits = network(torch.randint(0, 255, (1, *network.input_size[::-1], 3), dtype=torch.uint8))
    assert logits.maps().shape == (1, 24, 48, 64)
    (logits.maps().square().sum() + logits.classes.sum()).backward()
    assert all((p.grad is None) == name.startswith("backbone.front") for name, p in network.named_parameters())


def test_adapt_writes_a_model_that_still_finds_the_room(tmp_path, demo_frames):
    for number in range(3):
        cv2.imwrite(str(tmp_path / f"{number}.jpg"), demo_frames[40 * number])
    output = tmp_path / "out" / "mine.onnx"
    assert (
        main(["adapt", str(tmp_path), "-o", str(output), "--teacher", "fast", "--steps", "3", "--batch-size", "4"]) == 0
    )
    before, after = (roombox.estimate(demo_frames[40], model=model).layout for model in ("fast", output))
    assert before.confidence != after.confidence
    assert (before.mask() != after.mask()).mean() < 0.1
    before, after = (roombox.estimate(demo_frames[40], model=model).surfaces() for model in ("fast", output))
    assert 0 < (before != after).mean() < 0.15
