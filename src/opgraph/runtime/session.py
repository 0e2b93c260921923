"""Runs a graph on a device."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opgraph import upward
from opgraph.dtypes import BOOL
from opgraph.errors import TOO_DEEP, Error, deep_nesting_refused
from opgraph.graph.collector import collector_paused
from opgraph.graph.graph import Graph
from opgraph.graph.keys import Key, Keys, find_value, find_values
from opgraph.graph.roles import find_outputs, own_updates
from opgraph.graph.value import Value
from opgraph.kernels.seeds import seeded
from opgraph.options import Limits, Options
from opgraph.passes.pruning import pruned_nodes
from opgraph.passes.specialize import refuse_untranslated
from opgraph.runtime.feeds import Feeds, is_on_gpu, listed
from opgraph.runtime.function import Function
from opgraph.runtime.resources import Resources, Run, Timing, open_device
from opgraph.runtime.state import State

_AT_ONCE = contextlib.nullcontext()


class Session:
    """Computes `outputs` from `inputs`, which are names or Values of the graph. Several threads may run one at once.

    inputs: any tensors, whose sources then do not run. By default, the graph's inputs that the outputs need.
    outputs: by default, the graph's own.
    updates: a new value for each of some parameters, stored when a run has succeeded. By default, the writes
        that a SavedModel's signature makes.
    state: that of another session of this graph, to share its parameters.
    device: "cpu", "cuda" or "reference".
    threads: how many CPU threads a run uses. By default, OMP_NUM_THREADS, or all that the process is allowed.
    precision: "bfloat16", or on a GPU "float16", lets float32 convolutions and products compute in that type.
        On a CPU, "int8" quantises those that have constant weights.
    optimize: False runs each node's own kernel, with no rewrite.
    exact: keep fusion, and turn off every rewrite and method that changes the arithmetic.
    strict: refuse to fall back to NumPy.
    deterministic, tf32, workspace_limit, cudnn: see docs/gpu.md.
    autotune: choose among kernels by timing them.
    seed: with the number of runs so far, it decides what random ops draw.
    """

    def __init__(
        self,
        graph: Graph,
        inputs: Keys | None = None,
        outputs: Keys | None = None,
        *,
        updates: Mapping[Any, Key] | None = None,
        state: State | None = None,
        device: str = "cpu",
        threads: int | None = None,
        precision: str = "float32",
        optimize: bool = True,
        exact: bool = False,
        strict: bool = False,
        deterministic: bool = False,
        autotune: bool = False,
        tf32: bool = False,
        workspace_limit: int | None = None,
        cudnn: bool = True,
        limits: Limits | None = None,
        seed: int | None = None,
    ) -> None:
        if not isinstance(graph, Graph):
            raise Error(f"a session needs a Graph, such as opgraph.load returns, not {graph!r}")
        if updates is not None and not isinstance(updates, Mapping):
            raise Error(f"updates must map parameters to their new values, and this is a {type(updates).__name__}")
        self.graph = graph
        self.outputs = graph.outputs if outputs is None else find_outputs(graph, outputs)
        updates = own_updates(graph) if updates is None else updates
        self._updates = {find_value(graph, key): find_value(graph, new) for key, new in updates.items()}
        fed = [] if inputs is None else list(dict.fromkeys(find_values(graph, inputs, "inputs")))
        with collector_paused(), deep_nesting_refused():
            self._nodes = pruned_nodes([*self.outputs, *self._updates.values()], set(fed))
            refuse_untranslated(self._nodes)
        self.inputs = self._all_inputs(fed, were_named=inputs is not None)
        options = Options(
            threads=threads,
            precision=precision,
            optimize=optimize,
            exact=exact,
            strict=strict,
            deterministic=deterministic,
            autotune=autotune,
            tf32=tf32,
            workspace_limit=workspace_limit,
            cudnn=cudnn,
            limits=Limits() if limits is None else limits,
            seed=seed,
        )
        is_repeatable = deterministic or bool(self._updates) or seed is not None
        self._resources = Resources(open_device(device, options), is_repeatable)
        self._seeded_runs = 0
        self.state = State(graph, self._resources.device) if state is None else state
        self._check_state()

        read = {*self.outputs, *self._updates.values(), *(value for node in self._nodes for value in node.operands)}
        self._fed = [value for value in self.inputs if value in read]
        self._feeds = Feeds(graph, self.inputs, self._fed, self._resources.device)
        parameters = [node.outputs[0] for node in self._nodes if node.op.name == "parameter"]
        self._changing = [value for value in self._updates if value not in self.inputs]
        self._fixed = [value for value in parameters if value not in self._updates]
        self._nodes = [node for node in self._nodes if node.op.name not in ("input", "parameter")]
        self._function_for: tuple[int, list[Any], Function] | None = None

    def run(self, feeds: Mapping[Any, Any] | None = None) -> list[Any]:
        """Return the outputs in order. The caller owns them. They are CuPy arrays if a feed is on the GPU."""
        return self._run({} if feeds is None else feeds, None)

    def profile(self, feeds: Mapping[Any, Any] | None = None) -> list[Timing]:
        """Run once, without updating the state, and return the time of each step."""
        timings: list[Timing] = []
        self._run({} if feeds is None else feeds, timings)
        return timings

    @deep_nesting_refused()
    def explain(self, feeds: Mapping[Any, Any] | None = None) -> str:
        """Describe each step, its kernel, and why any step fell back.

        It is the plan for `feeds`, or else that of the latest run, or else one for a batch of 1.
        """
        function = self._function()
        if feeds is not None or function.latest is None:
            arrays = self._feeds.arrays(feeds) if feeds is not None else [_stand_in(value) for value in self._fed]
            function.plan_for(arrays + self._changing_arrays())
        return "\n".join([self._resources.device.describe(), *function.describe()])

    def __del__(self) -> None:
        # A graph frees its arrays as it is dropped only if none of its values is held by then, so it goes last.
        graph = vars(self).pop("graph", None)
        vars(self).clear()
        del graph

    def __reduce__(self) -> Any:
        return upward.reduce_session(self)

    def _run(self, feeds: Mapping[Any, Any], timings: list[Timing] | None) -> list[Any]:
        device, arrays = self._resources.device, self._feeds.arrays(feeds)
        try:
            with self.state.write_lock.current if self._updates else _AT_ONCE:
                values = arrays + self._changing_arrays()
                plan = self._function().plan_for(values)
                is_returned = len(plan.plan.outputs) > len(self.outputs)
                if self._updates and not is_returned:  # The plan writes the updates over the old values.
                    state = self.state if timings is None else self.state.snapshot(())
                    values[len(arrays) :] = state.for_overwriting(self._changing, device)
                with _AT_ONCE if device.options.seed is None else self._next_draws(timings):
                    results = plan.run(values, Run(device.options.limits.loop_steps, timings))
                for place in plan.borrowed:
                    results[place] = results[place].copy()
                if is_returned and timings is None:
                    self._commit(results[len(self.outputs) :])
        except MemoryError as error:
            raise Error(f"the run needs more memory than there is. Feed a smaller batch. ({error})") from error
        except RecursionError:
            raise Error(TOO_DEEP) from None
        results = results[: len(self.outputs)]
        if device.name != "cuda":
            return results
        return list(map(device.to_device if any(map(is_on_gpu, feeds.values())) else device.to_host, results))

    def _next_draws(self, timings: list[Timing] | None) -> contextlib.AbstractContextManager[None]:
        run = self._seeded_runs
        self._seeded_runs += timings is None
        return seeded(self._resources.options.seed, run)

    def _commit(self, arrays: Sequence[Any]) -> None:
        new = dict(zip(self._updates, arrays, strict=True))
        for parameter, array in new.items():
            if (array.dtype, array.shape) != (parameter.dtype, parameter.shape):
                raise Error(f"{parameter.name} is {parameter.type}, but its update is {array.dtype}{list(array.shape)}")
        self.state.commit(new, self._resources.device)

    def _changing_arrays(self) -> list[Any]:
        self.state.await_writes()
        return [self.state.on_device(value, self._resources.device) for value in self._changing]

    def _function(self) -> Function:
        """Return the function in which the parameters that this session does not update are constants."""
        version, current = self.state.version, self._function_for
        if current is not None and current[0] == version:
            return current[2]
        state = self.state.snapshot(self._fixed)
        stored = [state.stored(value) for value in self._fixed]
        if current is not None and all(a is b for a, b in zip(stored, current[1], strict=True)):
            function = current[2]
        else:
            known = {value: state.on_host(value) for value in self._fixed}
            # A switch such as is_training has two values, and each is worth a plan without branches.
            switches = [value for value in self._fed if value.dtype == BOOL and value.shape == ()]
            inputs, outputs = [*self._fed, *self._changing], [*self.outputs, *self._updates.values()]
            updates = len(self._updates) if len(self._changing) == len(self._updates) else 0
            function = Function(self._resources, self._nodes, inputs, outputs, known, switches, updates)
        self._function_for = version, stored, function
        return function

    def _all_inputs(self, fed: list[Value], *, were_named: bool) -> list[Value]:
        needed = [node.outputs[0] for node in self._nodes if node.op.name == "input"]
        if needed and were_named:
            raise Error(f"the outputs also need {listed(needed)}: add to inputs, which are {listed(fed)}")
        for value in (*fed, *self.outputs):
            if value.type.is_list:
                raise Error(f"{value.name} is a list of tensors, and only a tensor can be fed or fetched")
        for value in fed:
            if reader := self.graph.pinned.get(value):
                raise Error(f'{value.name} cannot be fed: its value was read to import the node "{reader}"')
        return fed + needed

    def _check_state(self) -> None:
        if not isinstance(self.state, State) or self.state.graph is not self.graph:
            raise Error("state must be that of another session of the same graph")
        for parameter, new in self._updates.items():
            if parameter.node.op.name != "parameter":
                raise Error(f"only a parameter can be updated, and {parameter.name} is not one")
            if new.dtype != parameter.dtype or (new.type.is_concrete and new.shape != parameter.shape):
                raise Error(f"{parameter.name} is {parameter.type}, but its update {new.name} is {new.type}")


def _stand_in(value: Value) -> Any:
    """Return an array with the input's type that takes no memory."""
    sizes = value.shape or ()
    if value.dtype is None or value.shape is None or not all(isinstance(size, int) for size in sizes[1:]):
        raise Error(f"a plan depends on the shape of {listed([value])}: run first, or call explain(feeds)")
    return np.broadcast_to(np.zeros((), value.dtype), [size if isinstance(size, int) else 1 for size in sizes])
