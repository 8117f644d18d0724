"""Training graphs, whose backward kernels are apt to add into memory that they never clear."""

import torch
import torch.nn.functional as F
from torch import nn


class Loss(nn.Module):
    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.Sequential(*layers)

    def forward(self, x, target):
        return ((self.layers(x) - target) ** 2).mean()


class Classifier(Loss):
    def forward(self, x, target):
        return -(F.log_softmax(self.layers(x), -1) * target).sum()


def training(make, sizes):
    def build():
        model, x = make(), torch.randn(sizes)
        options = {"pte_only": True, "training": True, "edge_config": {"_check_ir_validity": False}}
        return model, (x, torch.rand_like(model.layers(x))), options

    return build


def instance_norm():
    return nn.Sequential(nn.Conv2d(2, 4, 1), nn.InstanceNorm2d(4)).eval(), (torch.randn(2, 2, 3, 3),), {"pte_only": True}


CASES = {
    "train_linear": training(lambda: Loss(nn.Linear(4, 6), nn.ReLU(), nn.Linear(6, 2)), (3, 4)),
    "train_classifier": training(lambda: Classifier(nn.Linear(4, 6), nn.Sigmoid(), nn.Linear(6, 3)), (3, 4)),
    "train_convolution": training(lambda: Loss(nn.Conv2d(1, 2, 3), nn.Tanh(), nn.Conv2d(2, 2, 2)), (2, 1, 6, 6)),
    "train_max_pool": training(lambda: Loss(nn.Conv2d(1, 2, 3), nn.MaxPool2d(2)), (1, 1, 6, 6)),
    "instance_norm": instance_norm,
}
