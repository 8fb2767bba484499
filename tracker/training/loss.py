"""The loss for a YOLO11 pose head, with cells assigned to fish by their spines.

Ultralytics assigns cells by box overlap, but two fish that cross or swim abreast have nearly the same box.
"""

import torch
from torch import Tensor
from torch.nn import functional
from ultralytics.utils.loss import v8PoseLoss
from ultralytics.utils.tal import make_anchors

from tracker.tiles import TILE

KEYPOINT_WEIGHTS = torch.tensor([0.3, 0.5, 0.2])  # the centre is the position that gets reported
BOX_MARGIN = 3.0


def pose_loss(prediction: dict[str, Tensor], keypoints: Tensor, strides: Tensor) -> Tensor:
    """The mean loss of a batch, given the head's training output and the true (tiles, fish, 3, 2)."""
    anchors, _ = make_anchors(prediction["feats"], strides)
    stride = float(strides[0])
    keypoints = keypoints.nan_to_num(-1e3) + 0.5  # Ultralytics puts pixel centres at halves
    distance, owner = _distance_to_spines(anchors * stride, keypoints).min(dim=2)
    reach = 0.7 * stride + 0.5
    tile, cell = (distance < reach + 2.5).nonzero(as_tuple=True)
    truth = keypoints[tile, owner[tile, cell]]
    closeness = ((reach + 2.5 - distance[tile, cell]) / 3.5).clamp(max=1)

    raw = prediction["kpts"][tile, :, cell].view(1, -1, 3, 2)
    found = v8PoseLoss.kpts_decode(anchors[cell], raw)[0] * stride
    error = ((found - truth).square().sum(dim=2) + 0.01).sqrt() @ KEYPOINT_WEIGHTS
    sides = torch.cat([anchors[cell] * stride - truth.amin(1), truth.amax(1) - anchors[cell] * stride], dim=1)
    box_error = (prediction["boxes"][tile, :, cell] - (sides + BOX_MARGIN) / stride).abs().mean(dim=1)

    # Confidence learns how good the keypoints are, so a cell torn between two fish learns to keep quiet.
    scores = prediction["scores"][:, 0]
    wanted = torch.zeros_like(scores)
    wanted[tile, cell] = closeness / (1 + (error.detach() / 3.5) ** 3)
    score_loss = functional.binary_cross_entropy_with_logits(scores, wanted, reduction="none")

    in_view = ((truth[:, 1] > 0) & (truth[:, 1] < TILE)).all(dim=1)
    weight = closeness * torch.where(in_view, 1.0, 0.2)
    # The logarithm keeps hopeless tangles from outweighing the precision of plain fish.
    place_loss = weight * (2 * error.log1p() + 0.05 * box_error)
    return (score_loss.sum() + place_loss.sum()) / weight.sum().clamp(min=1)


def _distance_to_spines(cells: Tensor, keypoints: Tensor) -> Tensor:
    """(tiles, cells, fish) distances to each body, less its snout and its faint tail."""
    head, centre, tail = keypoints[:, None].unbind(dim=3)
    offset = cells[None, :, None] - centre
    squared = []
    for part in (0.8 * (head - centre), 0.5 * (tail - centre)):
        along = ((offset * part).sum(3) / part.square().sum(3).clamp(min=1e-6)).clamp(0, 1)
        squared.append((offset - along[..., None] * part).square().sum(3))
    return torch.minimum(*squared).sqrt()
