"""Tasks on the data that scikit-learn ships, each with a different kind of curve."""

import torch
from settings import Curve, Setting, descend
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import r2_score
from torch import nn


def digits() -> tuple[torch.Tensor, torch.Tensor]:
    images, labels = load_digits(return_X_y=True)
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    return torch.tensor(images / 16, dtype=torch.float32)[order], torch.tensor(labels)[order]


def convnet(setting: Setting) -> Curve:
    """SGD with two drops of the rate. Epochs count from 0, and accuracy ties and starts at chance."""
    images, labels = digits()
    width, lr = setting.choice([4, 8, 16]), setting.log(1e-3, 1)
    model = nn.Sequential(
        nn.Unflatten(1, (1, 8, 8)),
        nn.Conv2d(1, width, 3),
        nn.ReLU(),
        nn.Conv2d(width, 2 * width, 3, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Dropout(setting.uniform(0, 0.5)),
        nn.Linear(8 * width, 10),
    )
    optimizer = torch.optim.SGD(model.parameters(), momentum=0.9, weight_decay=setting.log(1e-5, 1e-2))
    for epoch in range(40):
        model.train()
        for batch in torch.randperm(1200).split(48):
            loss = nn.functional.cross_entropy(model(images[batch]), labels[batch])
            descend(optimizer, loss, lr * 0.1 ** ((epoch >= 20) + (epoch >= 30)))
        model.eval()
        with torch.no_grad():
            accuracy = (model(images[1200:]).argmax(1) == labels[1200:]).float().mean().item()
        yield epoch, {"accuracy": accuracy}


def boosting(setting: Setting) -> Curve:
    """The fastest starters overfit, and slow ones win late."""
    inputs, targets = make_friedman1(1500, noise=1.0, random_state=0)
    model = GradientBoostingRegressor(
        n_estimators=300,
        learning_rate=setting.log(3e-3, 1),
        max_depth=setting.randint(1, 6),
        subsample=setting.uniform(0.4, 1),
        random_state=0,
    ).fit(inputs[:500], targets[:500])
    for trees, predicted in enumerate(model.staged_predict(inputs[500:]), 1):
        if trees % 5 == 0:
            yield trees, {"r2": r2_score(targets[500:], predicted)}
