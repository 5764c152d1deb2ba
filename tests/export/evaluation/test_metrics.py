import numpy as np
import pytest

from roombox import Layout
from roombox_export.data.labelled import Case
from roombox_export.data.sample import maps_from_mask
from roombox_export.evaluation.edges import edge_counts, edge_scores
from roombox_export.evaluation.metrics import confusion, corner_error, mean_iou, pixel_error
from roombox_export.evaluation.scoring import score_layout


def test_pixel_error_ignores_label_values_and_counts_unpaired_regions():
    truth = np.repeat([[1, 1, 2, 2, 2, 3, 3, 3, 3, 3]], 2, axis=0)
    assert pixel_error(5 - truth, truth) == 0
    assert pixel_error(np.where(truth == 1, 2, truth), truth) == pytest.approx(0.2)


def test_corner_error_charges_a_third_for_each_missing_corner():
    truth = np.array([[0, 0], [10, 0], [20, 5], [0, 30], [9, 9], [5, 20.0]])
    assert corner_error(truth[[3, 1, 0, 2]], truth, (40, 30)) == pytest.approx(2 / 3 / 6)
    assert corner_error(truth + np.array([0.6, 0.8]), truth, (40, 30)) == pytest.approx(1 / 50)


def test_no_layout_counts_as_one_face_filling_the_picture():
    truth = Layout.from_corners(9, [(0, 74.5), (99, 74.5)], (100, 100))
    case = Case("", np.zeros((100, 100, 3), np.uint8), truth.mask(), 9, truth.corners)
    assert score_layout(case, None) == pytest.approx((0.25, 1 / 3))


def test_mean_iou_skips_unlabelled_pixels_and_absent_classes():
    assert mean_iou(confusion(np.array([1, 1, 2, 2, 3]), np.array([1, 2, 2, 2, 0]), 5)) == pytest.approx(
        (1 / 2 + 2 / 3) / 2
    )


def test_edge_scores_are_high_on_the_truth_and_low_beside_it():
    corners = np.array([(160, 150), (0, 200), (150, 0), (319, 220.0)])
    mask, beside = (Layout.from_corners(4, corners + shift, (320, 240)).mask() for shift in (0, 15))
    right, wrong = (edge_scores(edge_counts(maps_from_mask(drawn), mask)[None]) for drawn in (mask, beside))
    assert min(right.values()) > 0.9 and max(wrong.values()) < 0.25
