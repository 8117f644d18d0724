"""XNNPACK's node kinds and number formats, the llama:: operators, and products big enough for the tuned library."""

import torch
from cases_features import quantized
from torch import nn
from torch.export import Dim
from torch.nn import functional as F


class Apply(nn.Module):
    """Calls function(layers, *inputs)."""

    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)
        self.eval()

    def forward(self, *inputs):
        return self.function(self.layers, *inputs)


def image(*sizes):
    return torch.randn(*(sizes or (2, 4, 9, 11)))


def channels_last(tensor):
    return tensor.to(memory_format=torch.channels_last if tensor.dim() == 4 else torch.channels_last_3d)


def portable(model, *example, **options):
    return model.eval(), example, {"pte_only": True, **options}


def delegated(model, *example, **options):
    return model, example, {"xnnpack": True, "pte_only": True, **options}


def unary(_, x):
    positive = x.abs() + 0.5
    smooth = x.sigmoid(), x.tanh(), x.exp(), x.sin(), x.cos(), F.gelu(x), F.gelu(x, approximate="tanh"), F.elu(x, 0.7)
    rough = x.floor(), x.ceil(), -x, x**2, x.clamp(-0.3, 0.6), F.hardswish(x), F.leaky_relu(x, 0.2), x.softmax(-1)
    return *smooth, *rough, positive.sqrt(), positive.rsqrt(), positive.log()


def binary(_, x, y):
    return (x + y).relu(), x - y, x * y, x / (y.abs() + 1), torch.minimum(x, y), torch.maximum(x, y), x * 2


def shapes(_, x):
    y = x.relu()
    joined = [torch.cat([y, x, -x, y, x][:count], count % 4) for count in range(2, 6)]
    return *joined, F.pad(y, (1, 2, 0, 3), value=0.5), y[:, 1:3, :, 2:], y.permute(3, 0, 2, 1), y.view(-1, 11) + 1


def pools(_, x):
    return (
        F.max_pool2d(x, (3, 2), (2, 2), (1, 0), ceil_mode=True),
        F.max_pool2d(x, 2, 1, dilation=(2, 3)),
        F.avg_pool2d(x, (3, 2), (2, 1), (1, 1), count_include_pad=False),
        x.mean((2, 3), keepdim=True),
        F.interpolate(x, (13, 7), mode="bilinear"),
        F.interpolate(x, (5, 16), mode="bilinear", align_corners=True),
    )


def convolutions():
    layers = (
        nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 2), (1, 2), groups=2),
        nn.Conv2d(4, 8, 3, padding=1, groups=4, bias=False),
        nn.ConvTranspose2d(4, 6, (3, 2), 2, (1, 0), (1, 0)),
        nn.ConvTranspose2d(4, 6, 2, groups=2, dilation=2),
        nn.PReLU(4),
    )
    return Apply(lambda layers, x: tuple(layer(x) for layer in layers), *layers)


def products(layers, x, y):
    attention = F.scaled_dot_product_attention(x[None], x[None], x[None])
    return torch.bmm(x, y), layers[0](x), y[0] @ layers[1].weight, attention


def residual():
    def forward(layers, x):
        y = F.max_pool2d(layers[0](x).relu(), 2)
        z = torch.cat([layers[1](y) + y, y * y], 1)
        return layers[3](F.adaptive_avg_pool2d(F.hardtanh(layers[2](z)), 1).flatten(1))

    convs = nn.Conv2d(4, 8, 3), nn.Conv2d(8, 8, 3, padding=1, groups=8), nn.ConvTranspose2d(16, 4, 2, 2)
    return Apply(forward, *convs, nn.Linear(4, 5))


def int8(model, x, **config):
    return delegated(quantized(model.eval(), (x,), **config), x, tolerance=0.05)


def int4(granularity):
    from torchao import quantization

    model = nn.Sequential(nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 7, bias=False)).eval()
    config = quantization.Int8DynamicActivationIntxWeightConfig(
        weight_dtype=torch.int4, weight_granularity=granularity(quantization)
    )
    quantization.quantize_(model, config)
    return delegated(model, torch.randn(2, 3, 64), tolerance=0.05)


def tied_weight(layers, x):
    return layers[0](x), layers[0].weight.t() + x[0, 0]


def padded_after_int8(layers, x):
    return F.avg_pool2d(F.pad(layers[0](x), (1, 1)), 2)


def barely_larger(_, x):
    return F.interpolate(x, scale_factor=1.1), F.interpolate(x, scale_factor=2.1)


def wide_convolutions():
    layers = (
        nn.Conv2d(12, 16, 3, padding=1),
        nn.Conv2d(16, 24, 1),
        nn.Conv2d(24, 24, 3, 2, 1, groups=24),
        nn.ConvTranspose2d(24, 12, 3, 2, groups=2),
        nn.Conv2d(12, 4, 5, 2),
    )
    return nn.Sequential(*layers)


def llama(function, *example):
    from executorch.extension.llm.custom_ops import custom_ops  # noqa: F401  (registers the llama:: kernels)

    return portable(Apply(lambda _, *inputs: function(torch.ops.llama, *inputs)), *example)


def heads(length, count):
    return torch.randn(2, length, count, 8)


def attention(ops, q, k, v, mask):
    return ops.custom_sdpa(q, k, v, 2, None, 0.0, True), ops.custom_sdpa(q, k, v, 0, mask, 0.0, False, 0.3)


def cached_attention(ops, q, k, v, keys, values):
    return ops.sdpa_with_kv_cache(q, k, v, keys, values, 2, 3, None, 0.0, True)


def scattered_cache(ops, value, cache, indices):
    ops.update_cache_with_indices(value, cache, 0, indices)
    return cache * 2


def quantized_attention():
    def codes(length, width=8):
        return torch.randint(-100, 100, (2, length, 2, width), dtype=torch.int8)

    def call(ops, q, k, v, *parameters):
        return ops.custom_quantized_sdpa(q, k, v, 2, None, 0.0, True, None, *parameters)

    parameters = [part for n in (3, 7, 7) for part in (codes(n, 1) // 8, torch.rand(2, n, 2, 1) / 50)]
    return llama(call, codes(3), codes(7), codes(7), *parameters)


SIDES = ({2: Dim("height", min=5, max=16), 3: Dim("width", min=5, max=16)},)

CASES = {
    "xnnpack_unary": lambda: delegated(Apply(unary), image(3, 7)),
    "xnnpack_binary": lambda: delegated(Apply(binary), image(2, 3, 5), image(3, 1)),
    "xnnpack_shapes": lambda: delegated(Apply(shapes), image(1, 3, 2, 11)),
    "xnnpack_pools": lambda: delegated(Apply(pools), image(1, 3, 9, 11)),
    "xnnpack_pools_channels_last": lambda: delegated(Apply(pools), channels_last(image(1, 3, 9, 11))),
    "xnnpack_convolutions": lambda: delegated(convolutions(), image(1, 4, 5, 6)),
    "xnnpack_convolutions_fp16": lambda: delegated(convolutions().half(), image(1, 4, 5, 6).half()),
    "xnnpack_conv1d": lambda: delegated(nn.Sequential(nn.Conv1d(3, 4, 3, 2, 1), nn.ReLU()), image(2, 3, 9)),
    "xnnpack_products": lambda: delegated(
        Apply(products, nn.Linear(5, 6), nn.Linear(3, 4)), image(2, 3, 5), image(2, 5, 4)
    ),
    "xnnpack_int8_per_channel": lambda: int8(residual(), image()),
    "xnnpack_int8_per_tensor": lambda: int8(residual(), image(), per_channel=False),
    "xnnpack_int8_dynamic_conv": lambda: int8(nn.Sequential(nn.Conv2d(4, 6, 3, padding=1)), image(), dynamic=True),
    "xnnpack_int8_4bit_blocks": lambda: int4(lambda q: q.PerGroup(32)),
    "xnnpack_int8_4bit_channels": lambda: int4(lambda q: q.PerAxis(0)),
    "xnnpack_dynamic_image": lambda: delegated(
        nn.Conv2d(4, 3, 3), image(), dynamic_shapes=SIDES, run_inputs=(image(2, 4, 13, 6),)
    ),
    "xnnpack_rank5_channels_last": lambda: delegated(
        Apply(lambda _, x, y: x + y), channels_last(image(1, 3, 3, 3, 3)), image(1, 3, 3, 3, 3)
    ),
    "xnnpack_rank5_softmax": lambda: delegated(Apply(lambda _, x: x.softmax(-1)), channels_last(image(1, 2, 3, 4, 5))),
    "xnnpack_rank5_elementwise": lambda: delegated(Apply(lambda _, x: x.tanh()), channels_last(image(1, 2, 3, 4, 5))),
    "xnnpack_rank5_mismatch": lambda: delegated(
        Apply(lambda _, x, y: x + y), channels_last(image(1, 2, 3, 4, 5)), image(1, 2, 3, 4, 5)
    ),
    "xnnpack_mixed_layouts": lambda: delegated(Apply(lambda _, x, y: x + y), channels_last(image()), image()),
    "xnnpack_linear_channels_last": lambda: delegated(nn.Linear(11, 3), channels_last(image())),
    "xnnpack_transposed_input": lambda: delegated(nn.Linear(5, 3), image(2, 5, 4).transpose(1, 2)),
    "xnnpack_one_pixel_channels_last": lambda: delegated(nn.Conv2d(4, 3, 1), channels_last(image(2, 4, 1, 1))),
    "xnnpack_tied_weight": lambda: delegated(Apply(tied_weight, nn.Linear(5, 6)), image(2, 5)),
    "xnnpack_int8_padded": lambda: int8(Apply(padded_after_int8, nn.Conv2d(4, 4, 3)), image()),
    "nearest_barely_larger": lambda: portable(Apply(barely_larger), image(1, 2, 4, 5)),
    "product_without_terms": lambda: portable(
        Apply(lambda _, x, y, z: z.exp().sum() + x @ y), image(3, 0), image(0, 4), image(3, 4)
    ),
    "wide_convolutions": lambda: portable(wide_convolutions(), image(1, 12, 20, 18)),
    "wide_convolutions_channels_last": lambda: portable(wide_convolutions(), channels_last(image(1, 12, 20, 18))),
    "wide_products": lambda: portable(
        Apply(products, nn.Linear(72, 80), nn.Linear(30, 50)), image(1, 40, 72), image(1, 72, 50)
    ),
    "llama_attention": lambda: llama(attention, heads(3, 4), heads(7, 2), heads(7, 2), torch.randn(3, 7)),
    "llama_cached_attention": lambda: llama(cached_attention, *(heads(n, 2) for n in (3, 3, 3, 7, 7))),
    "llama_scattered_cache": lambda: llama(scattered_cache, heads(2, 2), heads(5, 2), torch.tensor([[4, 0], [1, 2]])),
    "llama_quantized_attention": quantized_attention,
}
