"""The whole ranking of an int8 ResNet-18 on 16 images, beside quantizing again in PyTorch with each layer in float.

.dev/executorch-1.6.0/bin/python tests/benchmarks/accuracy_speed.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import CORPUS, PEAK_MEMORY, ROOT, print_header, print_row, seconds

sys.path[:0] = [str(ROOT / "app/python"), str(CORPUS)]
COMMAND = ROOT / "build/dimscope"


def cost_of_ranking(folder, repeats):
    command = [COMMAND, "accuracy", folder / "model.trace.json", *["--inputs", folder / "inputs"] * repeats]
    peak = []
    took = seconds(lambda: peak.append(subprocess.check_output([sys.executable, "-S", "-c", PEAK_MEMORY, *command])))
    return took, int(peak[0]) / 1e6


def main(folder):
    import torch
    from cases_quantized import resnet18
    from check_accuracy import record

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    case = resnet18()
    record(case, folder)
    reply = subprocess.run([COMMAND, "accuracy", folder / "model.trace.json", "--json"], stdout=subprocess.PIPE).stdout
    modules = [layer["module"] for layer in json.loads(reply)["layers"]]

    def try_in_float(module):
        model = case.quantized(module)
        return [model(batch) for batch in case.data]

    ours = {repeats: cost_of_ranking(folder, repeats) for repeats in (1, 4)}
    loop = sum(seconds(lambda module=module: try_in_float(module)) for module in modules)
    print_header("Images", "`dimscope accuracy`", "Peak memory", f"PyTorch, for {len(modules)} layers", "Times as fast")
    for repeats, (took, megabytes) in ours.items():
        peer = (f"{loop:.0f} s", f"{loop / took:.0f}") if repeats == 1 else ("", "")
        print_row(str(repeats * len(case.data)), f"{took:.1f} s", f"{megabytes:.0f} MB", *peer)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
