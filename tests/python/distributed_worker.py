"""One of two processes that train together. Its arguments are its rank, and a file to meet at."""

import sys

import pytest
import tilewright as tw
import torch
import torch.distributed as dist
from checks import assert_close
from torch.nn.parallel import DistributedDataParallel
from trainees import TRAINEES


def collectives(x):
    total, parts = x.exp(), x.new_empty(2 * len(x))
    dist.all_reduce(total)
    dist.all_gather_into_tensor(parts, total * x)
    return total + 1, parts.tanh()


def main(rank, store):
    torch.set_num_threads(1)
    dist.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    x = torch.arange(5.0) / 9 + rank
    with tw.record() as recording:
        actual = torch.compile(collectives, backend="tilewright", fullgraph=True)(x)
    for ours, theirs in zip(actual, collectives(x), strict=True):
        assert_close(ours, theirs)
    assert len(recording.executables) == 3

    for trainee in TRAINEES.values():
        # Small buckets make Dynamo cut the model into several graphs.
        eager, ours = (DistributedDataParallel(trainee.build(), bucket_cap_mb=1) for _ in range(2))
        with tw.record() as recording:
            losses = trainee.train(
                torch.compile(ours, backend="tilewright", options={"strict": True}), seed=rank
            )
        assert len(recording.executables) >= 2
        assert losses == pytest.approx(trainee.train(eager, seed=rank), rel=1e-3)
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2])
