"""Plans replay as CUDA graphs, on new inputs and around steps that cannot be captured."""

import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import TOLERANCES, assert_close, normal, session_of
from cuda_support.small_network import check, network, sessions
from opgraph import ops
from opgraph.kernels.cuda import formulas
from opgraph.kernels.cuda.device import CudaDevice
from opgraph.kernels.cuda.launches import KernelLaunch
from opgraph.kernels.cuda.runtime import stages


def test_a_plan_is_captured_once_and_replayed_on_new_inputs(monkeypatch):
    captured, capture = [], stages.capture
    monkeypatch.setattr(stages, "capture", lambda works: captured.append(works) or capture(works))
    session, reference = sessions()
    for seed in range(5):
        check(session, reference, normal(2, 8, 8, 8, seed=seed))
    assert len(captured) == 1


def test_replay_survives_a_growing_arena():
    session, reference = sessions()
    for seed, batch in enumerate([1, 1, 1, 30, 30, 1, 1, 30]):
        check(session, reference, normal(batch, 8, 8, 8, seed=seed))


def test_results_outlive_later_runs(cupy):
    session, reference = sessions()
    inputs = [normal(2, 8, 8, 8, seed=seed) for seed in range(4)]
    kept = [session.run({"x": cupy.asarray(x)})[1] for x in inputs]
    for x, got in zip(inputs, kept, strict=True):
        assert_close(got.get(), reference.run({"x": x})[1])


def test_a_fault_in_a_replayed_graph_spoils_no_later_run():
    x, good = normal(2, 8, 8, 8), np.array([1, 0])
    session, feeds = session_of(lambda x, indexes: ops.gather(network(x)[1], indexes), x, good)
    want = [session.run(feeds) for _ in range(3)][-1]
    with pytest.raises(og.Error, match="outside an axis of size 2"):
        session.run({"x0": x, "x1": good + 1})
    np.testing.assert_array_equal(session.run(feeds), want)


def test_a_host_step_runs_between_graphs_unless_strict(monkeypatch):
    monkeypatch.delitem(formulas.FORMULAS, "tanh")
    session, reference = sessions()
    for seed in range(3):
        check(session, reference, normal(2, 8, 8, 8, seed=seed))
    assert "[numpy: tanh has no CUDA formula]" in session.explain()
    with pytest.raises(og.Error, match="strict=True"):
        sessions(strict=True)[0].explain()


def test_hundreds_of_parameters_stay_on_the_gpu(cupy):
    graph = og.Graph()
    parameters = [graph.parameter(f"p{size}", normal(size)) for size in [*range(1, 300), 1_000_001]]
    session = og.Session(graph, outputs=[], updates={p: p * 2 for p in parameters}, device="cuda")
    for _ in range(4):
        session.run()
    for parameter in parameters:
        assert isinstance(session.state.stored(parameter), cupy.ndarray)
        np.testing.assert_array_equal(session.state[parameter], normal(*parameter.shape) * 16)


@pytest.mark.parametrize("view", [lambda x: x[1:1025], lambda x: x[::2], lambda x: x[:1023:-1], lambda x: x[:0]])
def test_gpu_feeds_may_be_any_view_and_stay_unchanged(view, cupy):
    session, reference = sessions()
    whole = cupy.asarray(normal(2048))
    for _ in range(3):
        check(session, reference, view(whole).reshape(-1, 8, 8, 8))
    np.testing.assert_array_equal(whole.get(), normal(2048))


def transformer(graph):
    x, visible = graph.input("x", ("N", "L", 32)), graph.input("visible", ("N", "L"))
    heads = (ops.reshape(ops.matmul(x, normal(32, 32, seed=seed) / 6), (x.shape[0], -1, 2, 16)) for seed in range(3))
    mask = ops.expand_dims((visible - 1) * 1e4, (1, 2))
    y = ops.attention(*(ops.transpose(part, (0, 2, 1, 3)) for part in heads), mask)
    y = ops.layer_norm(ops.reshape(ops.transpose(y, (0, 2, 1, 3)), x.shape) + x - ops.reduce_mean(x, 0))
    return ops.gelu(ops.matmul(y, normal(32, 8)) + normal(8)), lambda n, size: {
        x: normal(n, size, 32),
        visible: np.ones((n, size), "float32"),
    }


def convolutional(graph):
    x = graph.input("x", ("N", 8, "H", "W"))
    return network(x)[0], lambda n, size: {x: normal(n, 8, size, size + 1)}


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize("model", [transformer, convolutional])
def test_a_change_of_shape_compiles_nothing(model, precision, monkeypatch):
    kernels, link = [], CudaDevice.link

    def noting(device, schedule):
        kernels.append({step.launch.kernel for step in schedule.steps if isinstance(step.launch, KernelLaunch)})
        return link(device, schedule)

    monkeypatch.setattr(CudaDevice, "link", noting)
    graph = og.Graph()
    y, feeds_for = model(graph)
    session = og.Session(graph, outputs=[y], device="cuda", precision=precision)
    for sizes in (2, 16), (3, 7), (5, 18), (2, 33), (4, 12):
        feeds = feeds_for(*sizes)
        (want,) = og.Session(graph, outputs=[y], device="reference").run(feeds)
        assert_close(session.run(feeds)[0], want, 2 * TOLERANCES[precision])
    assert len(kernels) == 5
    assert set().union(*kernels[1:]) == kernels[1]  # The first plan is made for its own sizes.
