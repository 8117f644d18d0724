"""Export cadence::quantized_w8a32_conv for some lengths, beside what the wheel's Python reference computes.

    python record_cadence_conv.py DIR LENGTH...

The wheel has no C++ kernel for it, so the reference is the only oracle.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from executorch.backends.cadence.aot import ops_registrations, ref_implementations  # noqa: F401
from executorch.exir import EdgeCompileConfig, to_edge


class Fused(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weight", torch.randint(-128, 128, (3, 8, 4), dtype=torch.int8))
        self.register_buffer("bias", torch.randint(-128, 128, (8,), dtype=torch.int8))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.ops.cadence.quantized_w8a32_conv(x, self.weight, 0.02, self.bias, 0.005)


def main() -> None:
    folder, *lengths = sys.argv[1:]
    torch.manual_seed(1)
    for length in lengths:
        model, x = Fused(), torch.randn(2, int(length), 4)
        edge = to_edge(torch.export.export(model, (x,)), compile_config=EdgeCompileConfig(_check_ir_validity=False))
        Path(folder, f"{length}.pte").write_bytes(edge.to_executorch().buffer)
        np.savez(Path(folder, f"{length}.npz"), input0=x.numpy(), eager0=model(x).numpy())


if __name__ == "__main__":
    main()
