"""What is queued on one stream is complete for a reader on another, and a run waits no longer than it must."""

import numpy as np
import pytest

import opgraph as og
from cuda_support.comparing import ON_GPU, assert_close, normal
from opgraph import ops
from opgraph.kernels.cuda.runtime import executable, stages

_SPIN = 'extern "C" __global__ void spin() { for (auto end = clock64() + 500000000; clock64() < end;) {} }'


@pytest.fixture
def delay(cupy):
    """A function that holds up a stream for a moment. Offline a stream does nothing until it is awaited."""
    spin = cupy.RawKernel(_SPIN, "spin") if ON_GPU else lambda *_, stream: None
    return lambda stream: spin((1,), (1,), (), stream=stream)


def counter():
    graph = og.Graph()
    count = graph.parameter("count", np.zeros(100, "float32"))
    session = og.Session(graph, outputs=[], updates={count: count + 1}, device="cuda")
    session.run()
    return session


def test_state_is_read_after_the_step_on_another_stream(cupy, delay):
    session = counter()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        delay(stream)
        session.run()
    assert not stream.done
    with cupy.cuda.Stream(non_blocking=True):
        assert (session.state["count"] == 2).all()


def test_sessions_that_share_a_state_take_turns_across_streams(cupy, delay):
    first = counter()
    count = first.graph["count"]
    second = og.Session(first.graph, outputs=[], updates={count: count * 10}, state=first.state, device="cuda")
    second.run()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        delay(stream)
        first.run()
    with cupy.cuda.Stream(non_blocking=True):
        second.run()
    assert (first.state["count"] == 110).all()


def training_session(device):
    graph = og.Graph()
    x, labels = graph.input("x", (4, 2, 6, 6)), graph.input("labels", (4,), "int64")
    y = ops.max_pool(ops.conv(x, graph.parameter("w", normal(3, 2, 3, 3))), size=4)
    loss = og.training.softmax_cross_entropy(ops.reshape(y, (4, 3)), labels)
    return og.Session(graph, outputs=[loss], updates=og.training.sgd(loss, learning_rate=0.1), device=device)


def test_a_training_step_does_not_wait_for_its_backward_pass(cupy, delay, monkeypatch):
    def delayed(steps):
        *earlier, last = found = stages.into_stages(steps)
        replay = last.replay
        last.replay = lambda frame, stream: (delay(stream), replay(frame, stream))
        assert [step.kernel for step in earlier[-1].steps][-1] == "cuda gather"
        assert "cuda max_pool_grad" in [step.kernel for step in last.steps]
        return found

    monkeypatch.setattr(executable, "into_stages", delayed)
    session, reference = training_session("cuda"), training_session("reference")
    feeds = {"x": normal(4, 2, 6, 6), "labels": np.array([0, 2, 1, 1])}
    with cupy.cuda.Stream(non_blocking=True) as stream:
        for _ in range(3):
            session.run({name: cupy.asarray(array) for name, array in feeds.items()})
            reference.run(feeds)
        assert not stream.done
    assert_close(session.state["w"], reference.state["w"])


def test_a_wrong_label_stores_nothing_and_spoils_no_later_step(cupy):
    session, reference = training_session("cuda"), training_session("reference")
    feeds = {"x": normal(4, 2, 6, 6), "labels": np.array([0, 2, 1, 1])}
    with cupy.cuda.Stream(non_blocking=True):
        for _ in range(3):
            with pytest.raises(og.Error, match="outside an axis of size 3"):
                session.run(feeds | {"labels": np.array([0, 3, 1, 1])})
            assert_close(session.run(feeds)[0], reference.run(feeds)[0])


def test_indexes_that_fit_one_axis_are_still_checked_against_a_shorter_one():
    graph = og.Graph()
    indexes = graph.input("indexes", (1,), "int64")
    outputs = [ops.gather(normal(length), indexes) for length in (5, 3)]
    with pytest.raises(og.Error, match="outside an axis of size 3"):
        og.Session(graph, outputs=outputs, device="cuda").run({indexes: [4]})
