"""Float models, their data and how they are quantized. The pretrained ones need `transformers` and a download."""

import copy
import dataclasses
from collections.abc import Callable

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config
from torch import nn
from torchao.quantization import Int8DynamicActivationIntxWeightConfig, PerGroup, quantize_
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


def module_of(node):
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return stack[-1][0] if stack else None


@dataclasses.dataclass
class Case:
    model: nn.Module
    data: list[torch.Tensor]
    goal: float
    quantizer: Callable | None = None  # Without one, it goes through quantize_.
    partitioner: Callable = XnnpackPartitioner
    runs_here: bool = True  # The wheel's runtime has its backend.

    def quantized(self, in_float=None, python=()):
        """With one module left in float, or as the lines of `python` say."""
        if self.quantizer is None:
            return self._in_groups(in_float, python)
        quantizer = self.quantizer()
        exec("\n".join(python), {"quantizer": quantizer})
        if in_float is not None and hasattr(quantizer, "set_filter_function"):
            quantizer.set_filter_function(lambda node: module_of(node) != in_float)
        elif in_float is not None:
            quantizer.set_module_name(in_float, None)
        prepared = prepare_pt2e(torch.export.export(copy.deepcopy(self.model), (self.data[0],)).module(), quantizer)
        for batch in self.data:
            prepared(batch)
        return convert_pt2e(prepared)

    def _in_groups(self, in_float, python):
        model = copy.deepcopy(self.model)
        config = Int8DynamicActivationIntxWeightConfig(weight_dtype=torch.int4, weight_granularity=PerGroup(32))
        if python:
            exec("\n".join(python), {"model": model, "config": config, "quantize_": quantize_, "torch": torch})
        elif in_float is None:
            quantize_(model, config)
        else:
            quantize_(model, config, lambda module, name: isinstance(module, nn.Linear) and name != in_float)
        return model


def xnnpack(**options):
    return lambda: XNNPACKQuantizer().set_global(get_symmetric_quantization_config(**options))


def pictures(count, size):
    """Noise with a photograph's spectrum, in which coarse detail outweighs fine."""
    scales = (torch.randn(count, 3, side, side) for side in (2, 4, 8, 16, 32, 64, 128) if side <= size)
    sums = sum(nn.functional.interpolate(scale, size, mode="bilinear") for scale in scales)
    return list((sums / sums.std()).split(1))


class Block(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        shrink = (nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)) if stride > 1 else ()
        self.downsample = nn.Sequential(*shrink)

    def forward(self, x):
        y = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        y += self.downsample(x)
        return y.relu_()


class ResNet(nn.Module):
    def __init__(self, widths, classes):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, widths[0], 7, 2, 3, bias=False), nn.BatchNorm2d(widths[0])
        self.stages = [f"layer{number}" for number in range(1, len(widths) + 1)]
        for name, inputs, outputs in zip(self.stages, (widths[0], *widths), widths):
            self.add_module(name, nn.Sequential(Block(inputs, outputs), Block(outputs, outputs)))
        self.fc = nn.Linear(widths[-1], classes)

    def forward(self, x):
        x = nn.functional.max_pool2d(self.bn1(self.conv1(x)).relu_(), 3, 2, 1)
        for name in self.stages:
            x = self.get_submodule(name)(x)
        return self.fc(nn.functional.adaptive_avg_pool2d(x, 1).flatten(1))


def small_resnet():
    model = ResNet((8, 16), 10)
    model(torch.cat(pictures(16, 32)))
    model.layer1[1].conv1.weight.data[0] *= 30
    model.layer1[1].bn1.bias.data[0] = -1e3
    model.layer2[0].conv2.weight.data[0, 0] *= 12
    return Case(model.eval(), pictures(6, 32), 42, xnnpack(is_per_channel=False))


class Join(nn.Module):
    def forward(self, boxes, scores):
        return torch.cat([boxes, scores], 1)


class Detector(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.boxes, self.scores = nn.Conv2d(3, 8, 3), nn.Conv2d(8, 4, 1), nn.Conv2d(8, 3, 1)
        self.join = Join()
        self.boxes.weight.data *= 1000

    def forward(self, x):
        features = self.stem(x).relu()
        return self.join(self.boxes(features), self.scores(features).sigmoid())


def tower(width=64):
    layers = [nn.Linear(width, width) for _ in range(4)]
    layers[1].weight.data[:, 0] *= 25
    layers[2].weight.data[:, 3] *= 12
    return nn.Sequential(*(part for layer in layers for part in (layer, nn.GELU())))[:-1].eval()


def for_arm_with_int16():
    from executorch.backends.arm.quantizer import TOSAQuantizer, arm_quantizer
    from executorch.backends.arm.tosa.compile_spec import TosaCompileSpec
    from executorch.backends.arm.tosa.partitioner import TOSAPartitioner

    spec = TosaCompileSpec("TOSA-1.0+INT+int16")
    config = arm_quantizer.get_symmetric_a16w8_quantization_config()
    model = nn.Sequential(*(nn.ReLU() if isinstance(part, nn.GELU) else part for part in tower())).eval()
    data = list(torch.randn(4, 8, 64))
    return Case(model, data, 45, lambda: TOSAQuantizer(spec).set_global(config), lambda: TOSAPartitioner(spec), False)


def resnet18(count=16):
    import huggingface_hub
    import safetensors.torch

    model = ResNet((64, 128, 256, 512), 1000)
    weights = huggingface_hub.hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    model.load_state_dict(safetensors.torch.load_file(weights))
    return Case(model.eval(), pictures(count, 224), 28, xnnpack(is_per_channel=False))


PROSE = (
    "The ferry left the harbour an hour late, because a storm had torn a buoy from its chain during the night. Most of "
    "the passengers stayed below and drank tea, while two children counted the gulls that followed the stern. By noon "
    "the wind had dropped, and the island rose out of the haze with its white church and its single road. The captain "
    "wrote the delay in his log, and asked the engineer to look at a pump that had been knocking since the spring."
)


def of_text(case, name, count, goal, quantizer=None):
    import transformers
    from cases_large import CASES

    tokens = transformers.AutoTokenizer.from_pretrained(name)(PROSE, return_tensors="pt").input_ids
    return Case(CASES[case]()[0], [part.clone() for part in tokens.split(32, 1)[:count]], goal, quantizer)


SMALL = {
    "resnet": small_resnet,
    "detector": lambda: Case(Detector().eval(), pictures(3, 16), 20, xnnpack(is_per_channel=True)),
    "dynamic": lambda: Case(tower(), list(torch.randn(3, 8, 64)), 40, xnnpack(is_per_channel=True, is_dynamic=True)),
    "groups": lambda: Case(tower(), list(torch.randn(3, 8, 64)), 24),
    "int16": for_arm_with_int16,
}
PRETRAINED = {
    "resnet18": resnet18,
    "minilm": lambda: of_text(
        "minilm", "sentence-transformers/all-MiniLM-L6-v2", 2, 24, xnnpack(is_per_channel=True, is_dynamic=True)
    ),
    "smollm2": lambda: of_text("smollm2_135m", "HuggingFaceTB/SmolLM2-135M-Instruct", 1, 12),
}
