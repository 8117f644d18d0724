"""Quantized compiles whose calibration or precision is out of the ordinary. The argument chooses one."""

import copy
import sys

import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config
from executorch.exir import to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(16, 16, bias=False), torch.nn.ReLU(), torch.nn.Linear(16, 4, bias=False))
example = (torch.randn(1, 16),)


def quantized(calibrate):
    exported = torch.export.export(model.eval(), example).module(check_guards=False)
    prepared = prepare_pt2e(exported, XNNPACKQuantizer().set_global(get_symmetric_quantization_config()))
    converted = convert_pt2e(calibrate(prepared) or prepared)
    program = torch.export.export(converted, example)
    to_edge_transform_and_lower(program, partitioner=[XnnpackPartitioner()]).to_executorch()


def in_one_buffer(prepared):
    batch = torch.empty(1, 16)
    for _ in range(40):
        prepared.forward(batch.normal_(0, 0.01))


def stacked_on_a_copy(prepared):
    twin = copy.deepcopy(prepared)
    twin(input=torch.randn(5, 16) / 100)
    return twin


def of_another_rank(prepared):
    prepared(torch.randn(2, 3, 16) / 100)


def on_vulkan(scale, **options):
    from executorch.backends.vulkan.partitioner.vulkan_partitioner import VulkanPartitioner

    model[2].weight.data *= scale
    program = torch.export.export(model.eval(), (example[0] * 100,))
    to_edge_transform_and_lower(program, partitioner=[VulkanPartitioner(options)]).to_executorch()


{
    "in_one_buffer": lambda: quantized(in_one_buffer),
    "stacked_on_a_copy": lambda: quantized(stacked_on_a_copy),
    "of_another_rank": lambda: quantized(of_another_rank),
    "beyond_half": lambda: on_vulkan(1e4, force_fp16=True),
    "within_half": lambda: on_vulkan(1, force_fp16=True),
    "not_in_half": lambda: on_vulkan(1e4),
}[sys.argv[1]]()
