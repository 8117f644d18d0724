"""Layers and functions that a replay must lower as the real compiler does. Each case holds a family of them."""

import copy

import torch
import torch.nn.functional as F
from torch import nn

CASES = {}


class Each(nn.Module):
    """Applies every layer or function to the same inputs."""

    def __init__(self, parts):
        super().__init__()
        self.parts = parts
        self.layers = nn.ModuleList(part for part in parts if isinstance(part, nn.Module))

    def forward(self, *inputs):
        return tuple(part(*inputs) for part in self.parts)


class Call(nn.Module):
    """Calls a function with layers or parameters that the model owns, then the inputs."""

    def __init__(self, function, *owned):
        super().__init__()
        self.function, self.count = function, len(owned)
        for i, item in enumerate(owned):
            setattr(self, f"owned{i}", item)

    def forward(self, *inputs):
        return self.function(*(getattr(self, f"owned{i}") for i in range(self.count)), *inputs)


def case(name, shapes, *parts, dtype=torch.float32, channels_last=False):
    """Adds a case; with `channels_last`, also a second one whose inputs and weights have that layout."""

    def build(convert):
        layout = torch.channels_last if len(shapes[0]) == 4 else torch.channels_last_3d
        model, inputs = copy.deepcopy(Each(parts)).eval().to(dtype), [torch.randn(shape).to(dtype) for shape in shapes]
        if convert:
            model = model.to(memory_format=layout)
            inputs = [x.to(memory_format=layout) if x.dim() == len(shapes[0]) else x for x in inputs]
        return model, tuple(inputs), {}

    CASES[name] = lambda: build(False)
    if channels_last:
        CASES[f"{name}_channels_last"] = lambda: build(True)


def mutating(change):
    def forward(x):
        y = x.sin()
        change(y, x)
        return y.cos()

    return forward


def assign(index, source):
    return mutating(lambda y, x: y.__setitem__(index, source(x)))


IMAGE, VOLUME, SEQUENCE, MATRIX = (2, 4, 6, 8), (2, 4, 4, 6, 4), (2, 6, 8), (6, 8)

case(
    "conv2d",
    [IMAGE],
    nn.Conv2d(4, 6, 3, bias=False),
    nn.Conv2d(4, 4, 3, 2, 1, groups=4),
    nn.Conv2d(4, 2, 3, padding="same", dilation=2),
    nn.Conv2d(4, 2, (2, 3), padding="same"),
    nn.Conv2d(4, 2, 1, padding="valid"),
    nn.ConvTranspose2d(4, 3, 3, 2, 1, 1),
    nn.ConvTranspose2d(4, 4, 2, groups=2, bias=False),
    channels_last=True,
)
case(
    "conv_padding_modes",
    [IMAGE],
    *(nn.Conv2d(4, 2, 3, padding=1, padding_mode=mode) for mode in ("reflect", "replicate", "circular")),
    channels_last=True,
)
case(
    "conv1d",
    [SEQUENCE],
    nn.Conv1d(6, 4, 3),
    nn.Conv1d(6, 4, 2, padding="same"),
    nn.ConvTranspose1d(6, 2, 3, 2),
    nn.Conv2d(2, 3, 3),
    nn.ConvTranspose2d(2, 3, 2),
    nn.Conv1d(6, 2, 3, padding=2, padding_mode="reflect"),
    nn.ReplicationPad1d((1, 2)),
    nn.CircularPad1d((2, 1)),
    nn.ConstantPad1d((1, -1), 0.5),
)
case(
    "volumes",
    [VOLUME],
    nn.Conv3d(4, 2, 3),
    nn.ConvTranspose3d(4, 2, 2),
    nn.BatchNorm3d(4),
    nn.MaxPool3d(2),
    nn.AvgPool3d(2),
    nn.AdaptiveAvgPool3d(1),
    nn.GroupNorm(2, 4),
    nn.ReflectionPad3d(1),
    nn.InstanceNorm3d(4),
)
case(
    "linear",
    [SEQUENCE],
    nn.Linear(8, 3),
    nn.Linear(8, 3, bias=False),
    Call(lambda f, x: f(x[0]), nn.Linear(8, 3)),
    Call(lambda f, x: f(x[0, 0]), nn.Linear(8, 3)),
    Call(lambda f, x: f(x[0]), nn.Linear(8, 1, bias=False)),
    Call(lambda f, x: f(x.transpose(1, 2)), nn.Linear(6, 3)),
    Call(lambda f, x: f(x.transpose(0, 1)), nn.Linear(8, 3)),
    Call(lambda f, x: f(x.transpose(1, 2)), nn.Linear(6, 3, bias=False)),
    Call(lambda f, x: f(x.view(2, 2, 3, 8)), nn.Linear(8, 3)),
    Call(lambda f, x: f(x[:, 1:]), nn.Linear(8, 3)),
    Call(lambda f, x: f(x[:, 0]), nn.Linear(8, 3)),
    lambda x: F.linear(x.transpose(1, 2), x[0].t(), x[1, 0]),
)
case(
    "products",
    [SEQUENCE, MATRIX],
    lambda x, m: x @ m.t(),
    lambda x, m: m @ x.transpose(1, 2),
    lambda x, m: x @ x.transpose(1, 2),
    lambda x, m: x @ m[0],
    lambda x, m: m @ m[0],
    lambda x, m: m[0] @ m.t(),
    lambda x, m: m[0] @ m[1],
    lambda x, m: x.transpose(1, 2) @ m,
    lambda x, m: x[:, None] @ x.transpose(1, 2),
    lambda x, m: x[:1] @ x.mT,
    lambda x, m: torch.addmm(m[0], m.t(), m, beta=0.5, alpha=2),
    lambda x, m: torch.baddbmm(m[:, :6], x, x.mT),
    lambda x, m: torch.outer(m[0], m[1]),
    lambda x, m: m[0] @ x.mT,
    lambda x, m: m.T.mm(m),
)
case(
    "einsum",
    [SEQUENCE, MATRIX],
    lambda x, m: torch.einsum("bij,kj->bik", x, m),
    lambda x, m: torch.einsum("bij,bkj->bik", x, x),
    lambda x, m: torch.einsum("bij,ij->b", x, m),
    lambda x, m: torch.einsum("i,j->ij", m[0], m[1]),
    lambda x, m: torch.einsum("...ij->...ji", x),
    lambda x, m: torch.einsum("bij,ik->bk", x, m),
)
case(
    "pool2d",
    [IMAGE],
    nn.MaxPool2d(2),
    nn.MaxPool2d(3, 2, 1, ceil_mode=True),
    nn.MaxPool2d(2, return_indices=True),
    nn.AvgPool2d(2),
    nn.AvgPool2d(3, 1, 1, count_include_pad=False),
    nn.AdaptiveAvgPool2d(1),
    nn.AdaptiveAvgPool2d((3, 2)),
    lambda x: F.max_pool2d(x, 2),
    lambda x: F.avg_pool2d(x, 2),
    nn.LPPool2d(2, 2),
    channels_last=True,
)
case("adaptive_uneven", [IMAGE], nn.AdaptiveAvgPool2d((4, 3)), channels_last=True)
case(
    "pool1d",
    [SEQUENCE],
    nn.MaxPool1d(2),
    nn.MaxPool1d(3, 2, 1),
    nn.AvgPool1d(2),
    nn.AdaptiveAvgPool1d(1),
    nn.AdaptiveAvgPool1d(4),
    nn.MaxPool2d(2),
    nn.AdaptiveAvgPool2d(1),
    nn.MaxPool1d(2, return_indices=True),
    nn.LPPool1d(2, 2),
)
case(
    "norms",
    [IMAGE],
    nn.BatchNorm2d(4),
    nn.BatchNorm2d(4, affine=False),
    nn.BatchNorm2d(4, track_running_stats=False),
    nn.GroupNorm(2, 4),
    nn.GroupNorm(1, 4, affine=False),
    nn.InstanceNorm2d(4),
    nn.InstanceNorm2d(4, affine=True),
    nn.LayerNorm(8),
    nn.LayerNorm([6, 8], elementwise_affine=False),
    nn.RMSNorm(8),
    nn.RMSNorm(8, eps=1e-5, elementwise_affine=False),
    lambda x: F.normalize(x, dim=1),
    channels_last=True,
)
case(
    "norms1d",
    [SEQUENCE],
    nn.BatchNorm1d(6),
    nn.InstanceNorm1d(6),
    nn.LocalResponseNorm(3),
    lambda x: F.cosine_similarity(x, x.sin()),
    Call(lambda f, x: f(x.transpose(1, 2)), nn.LayerNorm(6)),
    Call(lambda f, x: f(x.transpose(1, 2)), nn.GroupNorm(2, 8)),
    lambda x: F.normalize(x, p=1, dim=-1),
    lambda x: x.norm(),
    lambda x: x.norm(dim=1),
)
case("local_response_norm", [IMAGE], nn.LocalResponseNorm(2))
case("instance_norm_running", [IMAGE], nn.InstanceNorm2d(4, affine=True, track_running_stats=True))
ACTIVATIONS = (
    nn.ReLU(),
    nn.ReLU6(),
    nn.LeakyReLU(0.2),
    nn.PReLU(),
    nn.PReLU(4),
    nn.ELU(),
    nn.SELU(),
    nn.CELU(0.5),
    nn.GELU(),
    nn.GELU("tanh"),
    nn.SiLU(),
    nn.Mish(),
    nn.Hardswish(),
    nn.Hardsigmoid(),
    nn.Hardtanh(-2, 2),
    nn.Sigmoid(),
    nn.Tanh(),
    nn.Softplus(),
    nn.Softsign(),
    nn.Tanhshrink(),
    nn.Softshrink(),
    nn.Hardshrink(),
    nn.LogSigmoid(),
    nn.Threshold(0.1, 2),
    nn.GLU(1),
    nn.Softmax(1),
    nn.Softmin(1),
    nn.LogSoftmax(-1),
    nn.Softmax2d(),
    F.relu6,
    nn.Dropout(),
    nn.Dropout2d(),
    nn.AlphaDropout(),
    nn.Identity(),
)
case("activations", [IMAGE], *ACTIVATIONS, channels_last=True)
case(
    "half",
    [IMAGE],
    nn.PReLU(4),
    nn.SiLU(),
    nn.Mish(),
    nn.Hardswish(),
    nn.Hardsigmoid(),
    nn.Softplus(),
    nn.ELU(),
    nn.CELU(),
    nn.GLU(1),
    nn.LogSigmoid(),
    nn.RMSNorm(8),
    nn.LayerNorm(8),
    nn.BatchNorm2d(4),
    nn.GroupNorm(2, 4),
    nn.Softmax(1),
    nn.Linear(8, 2),
    nn.Softshrink(),
    nn.AdaptiveAvgPool2d((3, 2)),
    lambda x: F.normalize(x),
    lambda x: x * 2 + 0.5,
    lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
    lambda x: x.softmax(1, dtype=torch.float32),
    dtype=torch.float16,
)
case(
    "in_place_activations",
    [IMAGE],
    *(
        nn.Sequential(nn.Tanh(), kind(inplace=True))
        for kind in (
            nn.ReLU,
            nn.ReLU6,
            nn.SiLU,
            nn.Hardswish,
            nn.Hardsigmoid,
            nn.LeakyReLU,
            nn.ELU,
            nn.Mish,
            nn.Dropout,
            nn.SELU,
        )
    ),
    channels_last=True,
)
case(
    "shuffles",
    [IMAGE],
    nn.PixelShuffle(2),
    nn.PixelUnshuffle(2),
    nn.ChannelShuffle(2),
    nn.Flatten(),
    nn.Unflatten(1, (2, 2)),
    nn.ZeroPad2d(1),
    nn.ReflectionPad2d((1, 2, 0, 1)),
    nn.ReplicationPad2d(1),
    channels_last=True,
)
case(
    "upsample",
    [IMAGE],
    nn.Upsample(scale_factor=2),
    nn.Upsample(size=(9, 9), mode="bilinear"),
    nn.UpsamplingBilinear2d(scale_factor=2),
    channels_last=True,
)
case("upsample1d", [SEQUENCE], nn.Upsample(scale_factor=2), nn.Upsample(scale_factor=2, mode="linear"))
case("unfold", [IMAGE], nn.Unfold(2), nn.Unfold(3, padding=1, stride=2))
case(
    "attention",
    [IMAGE],
    lambda x: F.scaled_dot_product_attention(x, x.sin(), x.cos()),
    lambda x: F.scaled_dot_product_attention(x, x.sin(), x.cos(), is_causal=True, scale=0.3),
    lambda x: F.scaled_dot_product_attention(x, x, x, attn_mask=x[0, 0, :, :6]),
    lambda x: F.scaled_dot_product_attention(x, x, x, attn_mask=x[:, :1, :, :6] > -1),
    lambda x: F.scaled_dot_product_attention(x[0], x[1], x[1]),
    lambda x: F.scaled_dot_product_attention(x, x[:, :2], x[:, 2:], enable_gqa=True),
    lambda x: F.scaled_dot_product_attention(x, x, x[..., :4]).transpose(1, 2).reshape(2, 6, 16),
    lambda x: F.scaled_dot_product_attention(*[x.transpose(1, 2)] * 3).transpose(1, 2).reshape(2, 4, 48),
    lambda x: F.scaled_dot_product_attention(*[x.transpose(2, 3)] * 3).flatten(1),
)
case(
    "multihead",
    [SEQUENCE],
    Call(lambda f, x: f(x, x, x), nn.MultiheadAttention(8, 2)),
    Call(lambda f, x: f(x, x, x, need_weights=False)[0], nn.MultiheadAttention(8, 2, batch_first=True)),
    Call(
        lambda f, x: f(x, x.sin(), x.cos(), attn_mask=x[0, :, :6] > 1, key_padding_mask=x[:, :, 0] > 2),
        nn.MultiheadAttention(8, 4, batch_first=True, bias=False),
    ),
)
case(
    "transformer",
    [SEQUENCE],
    nn.TransformerEncoderLayer(8, 2, 12, batch_first=True),
    Call(lambda f, x: f(x, x.sin()), nn.TransformerDecoderLayer(8, 2, 12, activation="gelu", norm_first=True)),
)
case("recurrent", [(3, 2, 4)], nn.LSTM(4, 3), nn.GRU(4, 3, batch_first=True), nn.RNN(4, 3, bidirectional=True))
case("cells", [MATRIX], nn.LSTMCell(8, 3), nn.GRUCell(8, 3), nn.RNNCell(8, 3))
case(
    "views",
    [IMAGE],
    lambda x: x.split(2, 1),
    lambda x: x.split([1, 7], -1)[1].relu(),
    lambda x: x.chunk(3, 3),
    lambda x: x.unbind(0),
    lambda x: x.narrow(2, 1, 3),
    lambda x: x[:, ::2, 1:, None],
    lambda x: x[:1, :1].squeeze(),
    lambda x: x[:1].squeeze(0),
    lambda x: x.movedim(1, -1).reshape(2, -1).relu(),
    lambda x: x.swapaxes(0, 1).contiguous(),
    lambda x: x[:, :],
    lambda x: x[:1].expand_as(x),
    lambda x: x.flatten(2).view_as(x).relu(),
    lambda x: x.detach().relu(),
    lambda x: torch.stack([x, x.sin()], 1),
    lambda x: torch.stack([x, x], -1),
    lambda x: x.repeat(1, 2, 1, 1),
    lambda x: x.repeat_interleave(2, 1),
    lambda x: x.roll(1, 2),
    lambda x: x.tile(2),
    lambda x: x.reshape(x.shape).relu(),
    lambda x: x.tensor_split(3, 3),
    lambda x: torch.cat([x, x[:, :0], x.half()], 1),
    lambda x: x.squeeze(1).relu(),
    channels_last=True,
)
case(
    "arithmetic",
    [IMAGE],
    lambda x: 1 - x,
    lambda x: 2 / x,
    lambda x: x**2,
    lambda x: 2**x,
    lambda x: x.square(),
    lambda x: x.clamp(-1, 1),
    lambda x: x.clamp_min(0),
    lambda x: x.clip(max=1),
    lambda x: torch.where(x > 0, x, 0.0),
    lambda x: x.int() // 2,
    lambda x: x.masked_fill(x < 0, -1e4),
    lambda x: x.long() + x,
    lambda x: x.int() / 2,
    lambda x: x.double() * 3,
    lambda x: x.add(x, alpha=2),
    lambda x: (x > 0) & ~(x > 1) | (x == 2),
    lambda x: x.type_as(x.half()),
    lambda x: x.float(),
    lambda x: torch.max(x, x.sin()),
    lambda x: torch.addcmul(x, x, x, value=2),
    lambda x: x % 2,
    lambda x: x.tril(),
    lambda x: x.triu(1),
    lambda x: x.to(memory_format=torch.channels_last),
    lambda x: torch.lerp(x, x.sin(), 0.3),
    lambda x: x.nan_to_num(),
    lambda x: x.abs().log1p().erf(),
    channels_last=True,
)
case(
    "reductions",
    [SEQUENCE],
    lambda x: x.sum(),
    lambda x: x.mean(),
    lambda x: x.sum(1, keepdim=True),
    lambda x: x.mean(-1),
    lambda x: tuple(x.max(1)),
    lambda x: x.max(),
    lambda x: x.amin((0, 1)),
    lambda x: x.argmax(1),
    lambda x: x.var(1),
    lambda x: x.std(-1, keepdim=True),
    lambda x: x.var(1, unbiased=False),
    lambda x: x.logsumexp(1),
    lambda x: x.topk(2)[0],
    lambda x: x.cumsum(1),
    lambda x: (x > 0).all(1),
    lambda x: (x > 0).any(),
    lambda x: x.prod(1),
    lambda x: x.diff(),
)
case(
    "creation",
    [IMAGE],
    lambda x: x + torch.zeros_like(x),
    lambda x: x + torch.ones(8),
    lambda x: x + x.new_zeros(8),
    lambda x: x + torch.arange(8),
    lambda x: x + torch.full_like(x, 2),
    lambda x: x + torch.tensor([2.0]),
    lambda x: x + torch.arange(1, 9.0),
    lambda x: x + x.new_full((8,), 3),
    lambda x: x[..., :6] + torch.eye(6),
    lambda x: x + torch.linspace(0, 1, 8),
    lambda x: x + torch.tensor(3),
    lambda x: x + torch.ones_like(x, dtype=torch.int32),
    channels_last=True,
)
case(
    "indexing",
    [MATRIX],
    Call(lambda f, x: f(x.argmax(1)), nn.Embedding(8, 3, padding_idx=0)),
    lambda x: x[:, x.argmax(1)],
    lambda x: x.index_select(1, x.argmax(1)),
    lambda x: x[[0, 2]],
    lambda x: x.scatter(1, x.argmax(1, True), 1.0),
    lambda x: F.one_hot(x.argmax(1), 8),
    lambda x: x.diagonal(),
    lambda x: x.index_copy(1, x.argmax(1)[:1], x[:, :1]),
)
case(
    "mutations",
    [IMAGE],
    mutating(lambda y, x: y.copy_(x)),
    mutating(lambda y, x: y.copy_(x[0, 0].half())),
    mutating(lambda y, x: y[:, :2].copy_(x[:, 2:])),
    assign(0, lambda x: x[1]),
    assign((slice(None), 1, slice(2, 4)), lambda x: 0.5),
    mutating(lambda y, x: y[..., 1:].mul_(2)),
    mutating(lambda y, x: y.transpose(2, 3).add_(1)),
    mutating(lambda y, x: y.flatten(2).relu_()),
    mutating(lambda y, x: y.zero_()),
    mutating(lambda y, x: y.masked_fill_(x > 0, 0)),
    mutating(lambda y, x: y.add_(x.double())),
    mutating(lambda y, x: y.fill_(2)),
    mutating(lambda y, x: y.chunk(2, 1)[1].sigmoid_()),
    mutating(lambda y, x: y.unsqueeze(0).clamp_(0, 1)),
    lambda x: x.sin().unsqueeze_(0).cos(),
    lambda x: torch.zeros(IMAGE).copy_(x),
    channels_last=True,
)
case("empty_like", [IMAGE], lambda x: torch.empty_like(x).copy_(x), channels_last=True)
case("bicubic", [IMAGE], nn.Upsample(scale_factor=1.5, mode="bicubic"))
case(
    "resampling",
    [IMAGE],
    nn.Upsample(scale_factor=1.5, mode="nearest-exact"),
    lambda x: F.interpolate(x[None], scale_factor=2),
    lambda x: F.interpolate(x[None], size=(3, 4, 5), mode="trilinear", align_corners=True),
    lambda x: F.grid_sample(x, x[..., :2], align_corners=False),
    lambda x: F.interpolate(x, size=(6, 8)),
)
case(
    "volume_layers",
    [VOLUME],
    nn.Conv3d(4, 2, 3),
    nn.ConvTranspose3d(4, 2, 2),
    nn.MaxPool3d(2),
    nn.AvgPool3d(2),
    nn.AdaptiveAvgPool3d(1),
    nn.AdaptiveAvgPool3d(2),
    nn.BatchNorm3d(4),
    nn.GroupNorm(2, 4),
    channels_last=True,
)
for name, shape in {"one_channel": (2, 1, 4, 4), "one_pixel": (2, 4, 1, 1), "one_row": (1, 4, 1, 6)}.items():
    width = shape[1]
    case(
        name,
        [shape],
        nn.Sequential(nn.Conv2d(width, 4, 1), nn.BatchNorm2d(4), nn.ReLU(inplace=True), nn.PixelShuffle(2)),
        nn.Sequential(nn.ConvTranspose2d(width, 1, 2), nn.Hardswish(), nn.AvgPool2d(2), nn.Flatten()),
        nn.Sequential(
            nn.GroupNorm(1, width), nn.MaxPool2d(1), nn.AdaptiveAvgPool2d(1), nn.Conv2d(width, 2, 1), nn.SiLU()
        ),
        nn.Sequential(nn.ZeroPad2d(1), nn.Upsample(scale_factor=2), nn.PReLU(), nn.Softmax(1)),
        lambda x: torch.cat([x, x.sin()], 1).flip(1),
        lambda x: x * x.mean((2, 3), keepdim=True),
        nn.Linear(shape[3], 2),
        channels_last=True,
    )
case(
    "residual",
    [IMAGE],
    Call(
        lambda f, g, x: g(f(x).add_(x).relu_().flatten(2).transpose(1, 2)).add_(1).mean(1),
        nn.Conv2d(4, 4, 1),
        nn.Linear(4, 3),
    ),
    Call(lambda f, x: f(x).relu_().flatten(1), nn.Linear(8, 3)),
    Call(lambda f, x: f(x).relu_(), nn.Linear(8, 3, bias=False)),
    nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.ReLU(inplace=True), nn.Flatten()),
    nn.Sequential(nn.InstanceNorm2d(4), nn.LeakyReLU(inplace=True), nn.Conv2d(4, 2, 1)),
    nn.utils.parametrizations.weight_norm(nn.Conv2d(4, 2, 1)),
)
case(
    "attention_corners",
    [(1, 2, 4, 8)],
    lambda x: F.scaled_dot_product_attention(x[:, :, :1], x, x).transpose(1, 2).reshape(1, 1, 16),
    lambda x: F.scaled_dot_product_attention(x, x[:, :1], x[:, :1]).flatten(1),
    lambda x: F.scaled_dot_product_attention(x, x, x, attn_mask=x[0, :, :, :4]).flatten(1),
    lambda x: F.scaled_dot_product_attention(x[0], x[0], x[0], attn_mask=x[0, :, :, :4] > -1).flatten(),
    lambda x: F.scaled_dot_product_attention(x[0, 0], x[0, 0], x[0, 0], is_causal=True),
)
case(
    "conv1d_layouts",
    [SEQUENCE],
    Call(lambda f, x: f(x.transpose(1, 2)).relu().flatten(1), nn.Sequential(nn.Conv1d(8, 4, 1), nn.BatchNorm1d(4))),
    Call(lambda f, x: f(x.transpose(1, 2)).flatten(1), nn.BatchNorm1d(8)),
    lambda x: F.max_pool1d(x.transpose(1, 2), 2).flatten(1),
    lambda x: F.adaptive_avg_pool1d(x.transpose(1, 2), 1).flatten(1),
    lambda x: F.glu(x.transpose(1, 2), 1).flatten(1),
    lambda x: F.pad(x.transpose(1, 2), (1, 0)).flatten(1),
    lambda x: F.dropout(x.transpose(0, 1), training=False).relu(),
)
case(
    "mutated_inputs",
    [IMAGE, IMAGE],
    lambda x, y: x.copy_(y.sin()) + 1,
    lambda x, y: y[0].add_(1).cos(),
    channels_last=True,
)


def without_gradients(x):
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        single = F.silu(x)
    with torch.no_grad():
        first, second = x.t().cos(), single.flatten()
    return first.relu(), second + 1


case("without_gradients", [MATRIX], without_gradients)
