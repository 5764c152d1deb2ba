import json
import random
import re
import time

import pytest

from roombox import Camera, InputError

ROUNDS = 20
WORDS = b"0 -1 1e308 1e-320 nan inf null true x [] {} [[1],2] [0,0,0,0] *a &a '".split()


@pytest.fixture
def as_bytes():
    def encode(contents):
        contents = json.dumps(contents) if isinstance(contents, dict) else contents
        return contents.encode() if isinstance(contents, str) else contents

    return encode


@pytest.fixture
def load(tmp_path, as_bytes):
    """Camera.load of bytes, text, or a dictionary as JSON."""

    def write_and_load(contents, **options):
        (tmp_path / "camera.yaml").write_bytes(as_bytes(contents))
        return Camera.load(tmp_path / "camera.yaml", **options)

    return write_and_load


@pytest.fixture
def mangle(tmp_path):
    """Reads seeded corruptions of a good file. Each must give a result or a short InputError, and soon."""

    def corrupt(data, rng):
        tokens = re.findall(rb"[\w.+-]+|[^\w.+-]", data)
        for _ in range(rng.randint(1, 3)):
            at = rng.choice([i for i, token in enumerate(tokens) if token.strip()] or [0])
            span = rng.choice([1, 1, 1, 4, 30, len(tokens)])
            own = b"".join(tokens[at : at + 1])
            tokens[at : at + span] = [rng.choice([*WORDS, b"", rng.randbytes(len(own)), own[:30] * 3000])]
        return b"".join(tokens)

    def check(data, read):
        rng, path = random.Random(0), tmp_path / "mangled"
        path.write_bytes(data)
        read(path)
        for _ in range(ROUNDS):
            path.write_bytes(corrupt(data, rng))
            start = time.process_time()
            try:
                read(path)
            except InputError as error:
                assert len(str(error).replace(str(path), "")) < 400
            assert time.process_time() - start < 5

    return check
