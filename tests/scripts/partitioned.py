"""A small transformer with a topk, for the backend that the argument names. Writes model.pte."""

import sys

import numpy as np
import torch
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.mix = torch.nn.LayerNorm(16), torch.nn.Linear(16, 48)
        self.up, self.down = torch.nn.Linear(16, 32), torch.nn.Linear(32, 16)

    def forward(self, x):
        query, key, value = self.mix(self.norm(x)).chunk(3, dim=-1)
        x = x + (query @ key.transpose(1, 2) / 4).softmax(-1) @ value
        x = x.topk(16).values
        return x + self.down(torch.nn.functional.gelu(self.up(x)))


def partitioner():
    if sys.argv[1] == "xnnpack":
        from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner

        return XnnpackPartitioner()
    if sys.argv[1] == "vulkan":
        from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner

        return VulkanPartitioner()
    from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
    from executorch.backends.arm.tosa.partitioner import TOSAPartitioner

    return TOSAPartitioner(TosaCompileSpec("TOSA-1.0+FP"))


torch.manual_seed(0)
model = torch.nn.Sequential(Block(), Block()).eval()
random = np.random.RandomState(0)  # Unlike torch's, it is the same in each release.
for weight in model.parameters():
    weight.data = torch.from_numpy(random.randn(*weight.shape) / 4).float()
exported = torch.export.export(model, (torch.randn(1, 5, 16),))
config = EdgeCompileConfig(_check_ir_validity=False)
program = to_edge_transform_and_lower(exported, partitioner=[partitioner()], compile_config=config).to_executorch()
with open("model.pte", "wb") as file:
    program.write_to_file(file)
