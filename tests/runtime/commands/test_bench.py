import sys

import pytest

from roombox.commands.main import main


@pytest.fixture(autouse=True)
def no_tensorrt(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)


def test_the_table_has_a_row_for_each_precision_and_says_what_did_not_run(capsys):
    assert main(["bench", "--frames", "3", "--threads", "1"]) == 0
    report = capsys.readouterr().out
    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in report.splitlines() if line.startswith("|")]
    rows = [dict(zip(lines[0], line, strict=True)) for line in lines[2:] if line[0] == "cpu"]
    assert [row["precision"] for row in rows] == ["fp32", "fp16", "int8"]
    for row in rows:
        (network, _), (p50, p99) = (map(float, row[name].split(" / ")) for name in ("network", "update"))
        assert 0 < network < p99 and p50 <= p99
        assert 1000 / p99 - 1 <= float(row["fps"]) <= 3000 / p50 + 1
    assert "- tensorrt fp32, fp16, int8: TensorRT is not installed" in report


def test_a_named_backend_that_cannot_run_fails(capsys):
    assert main(["bench", "--backend", "tensorrt", "--frames", "2"]) == 2
    printed = capsys.readouterr()
    assert "TensorRT is not installed" in printed.err and not printed.out
