"""Exports all-MiniLM-L6-v2 for ExecuTorch, in the usual way. Nothing here is particular to Lanewise."""

import argparse
from pathlib import Path

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower
from transformers import AutoModel

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path, help="the .pte file to write")
output = parser.parse_args().output

model = AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2").eval()
token_ids, attention_mask = (torch.ones(1, 128, dtype=torch.long) for _ in range(2))
program = torch.export.export(model, (token_ids, attention_mask))
lowered = to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()
output.parent.mkdir(parents=True, exist_ok=True)
output.write_bytes(lowered.buffer)
