"""Other labs' models. A hand-made ONNX graph with Ultralytics' metadata stands in for a trained one."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from tracker import WEIGHTS, TrackerError
from tracker.drawn_fish import paint_fish, random_look, spine
from tracker.models import load_detector

NOWHERE = np.empty((0, 2))


def fixed_model(path, cells, **facts):
    answer = helper.make_node(
        "Constant", [], ["output0"], value=numpy_helper.from_array(np.float32(cells).T[None])
    )
    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 320, 320])
    output = helper.make_tensor_value_info("output0", TensorProto.FLOAT, None)
    graph = helper.make_graph([answer], "fixed", [images], [output])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    helper.set_model_props(model, {"imgsz": "[320, 320]", "names": "{0: 'fish'}", **facts})
    onnx.save(model, path)
    return path


def test_the_shipped_model_is_small_and_threads_do_not_change_its_answer():
    assert WEIGHTS.stat().st_size < 5_000_000
    rng, image = np.random.default_rng(0), np.full((300, 300), 180, np.uint8)
    centres = rng.uniform(40, 260, (7, 2))
    for x, y in centres:
        paint_fish(image, spine(x, y, rng.uniform(0, 6), 40.0, 0.0, 0.0), random_look(rng), 180.0, -90.0, 1.5)
    one, three = (load_detector(threads=threads).detect(image, centres, 40) for threads in (1, 3))
    assert len(one.confidence) >= 6
    np.testing.assert_allclose(one.keypoints, three.keypoints, atol=1e-3)


def test_a_detect_models_boxes_come_back_in_the_picture_with_a_heading(tmp_path):
    image, joints = np.full((480, 640), 180, np.uint8), spine(400.0, 200.0, 2.5, 80.0, 0.0, 0.0)
    paint_fish(image, joints, random_look(np.random.default_rng(0)), 180.0, -90.0, 1.5)
    middle, size = (joints[0] + joints[-1]) / 2 + 0.5, np.ptp(joints, axis=0) + 8
    box = [*(middle / 2 + (0, 40)), *(size / 2)]  # halved, below 40 rows of padding
    cells = [[*box, 0.9], [box[0] + 1, *box[1:], 0.6], [20, 60, 9, 9, 0.01]]
    found = load_detector(fixed_model(tmp_path / "m.onnx", cells, task="detect")).detect(image, NOWHERE, 80)
    ((head, centre, _),) = found.keypoints
    assert centre == pytest.approx(middle - 0.5, abs=0.01) and found.confidence == pytest.approx([0.9])
    assert np.arctan2(*(head - centre)[::-1]) == pytest.approx(2.5, abs=0.1)


def test_a_pose_models_keypoints_give_head_centre_and_tail(tmp_path):
    cells = [[100, 100, 40, 10, 0.8, 80, 100, 1, 95, 100, 1, 105, 100, 1, 120, 100, 1]]
    model = fixed_model(tmp_path / "m.onnx", cells, task="pose", kpt_shape="[4, 3]")
    found = load_detector(model).detect(np.zeros((480, 640), np.uint8), NOWHERE, 80)
    assert found.keypoints[0] + 0.5 == pytest.approx(np.array([(160, 120), (200, 120), (240, 120)]))


def test_another_kind_of_model_is_refused(tmp_path):
    with pytest.raises(TrackerError, match="not an Ultralytics detect or pose model"):
        load_detector(fixed_model(tmp_path / "m.onnx", [[0.5]], task="classify"))


def test_a_gpu_is_asked_for_when_there_is_one_but_never_a_remote_provider(monkeypatch):
    asked, real = [], onnxruntime.InferenceSession
    offered = ["AzureExecutionProvider", "CUDAExecutionProvider", "CPUExecutionProvider"]

    def session(model, options, providers):
        asked.extend(providers)
        monkeypatch.undo()
        return real(model, options, providers=providers[-1:])

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: offered)
    monkeypatch.setattr(onnxruntime, "InferenceSession", session)
    assert load_detector().provider == "CPUExecutionProvider"  # the one that ran, not the one asked for
    assert asked == offered[1:]
