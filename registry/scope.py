"""Matches a call against its op's patterns, which gives the letters and type variables their values."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from opgraph.dtypes import BY_NAME, DType, name_of
from opgraph.errors import Error
from opgraph.registry import attributes, expressions
from opgraph.registry.schema import Op, Port, Rule, name_in
from opgraph.shape_inference.rules import BrokenRule
from opgraph.shape_inference.sizes import Shape, Size, equal, fresh
from opgraph.shape_inference.tensor_type import TensorType
from opgraph.shape_inference.truth import UNDECIDED, NotKnownYet, Truth


class Scope:
    """The names that a call's expressions can read. An attribute that only a run can give is left out of `attrs`."""

    def __init__(self, op: Op, inputs: Sequence[TensorType | None], attrs: Mapping[str, Any]) -> None:
        self.op, self.attrs = op, dict(attrs)
        self._sizes: dict[str, Any] = {}
        self._dtypes: dict[str, tuple[DType, str]] = {}
        given = [(op.input_port(place), type_) for place, type_ in enumerate(inputs) if type_ is not None]
        self._counts = Counter(port.tag for port, _ in given)
        for port, type_ in given:
            self._match_dtype(port, type_)
        # Known shapes go first, so that they fill in what is unknown of the others.
        own: list[dict[str, Size]] = [{} for _ in given]
        for place, (port, type_) in sorted(enumerate(given), key=lambda pair: pair[1][1].shape is None):
            if port.shape is not None:
                self._match_shape(port, type_.shape, own[place])
        for token in op.inputs[-1].tokens if op.inputs else ():
            if token.startswith("+"):
                tensors = own[len(given) - self.count(op.inputs[-1].tag) :]
                self._sizes[token[1:]] = tuple(sizes[token] if token in sizes else fresh() for sizes in tensors)
        for attr in op.attrs:
            if attr.per in self._sizes and attr.name in attrs:
                self.attrs[attr.name] = attributes.for_each_axis(attr, attrs[attr.name], len(self._sizes[attr.per]))
            if attr.name in self._sizes and attr.name in attrs:
                self._match_attr(attr.name)

    def __getitem__(self, name: str) -> Any:
        if name in self._sizes:
            return self._sizes[name]
        if name in self.op.lets:
            value = self._sizes[name] = self.evaluate(self.op.lets[name])
            return value
        if name in self._dtypes and name not in self.op.attr and name not in self.op.letters:
            return name_of(self._dtypes[name][0])
        if name not in self.attrs or self.op.attr[name].per not in (None, *self._sizes):
            raise NotKnownYet
        return name_of(self.attrs[name]) if self.op.attr[name].type == "dtype" else self.attrs[name]

    @property
    def letters(self) -> dict[str, Any]:
        """The sizes and runs that the inputs' shapes have given so far."""
        return {name: value for name, value in self._sizes.items() if name in self.op.letters}

    def given(self, name: str) -> bool:
        return self.attrs.get(name, True) is not None if name in self.op.attr else name in self._counts

    def count(self, tag: str) -> int:
        return self._counts[tag]

    def evaluate(self, source: str) -> Any:
        try:
            return expressions.evaluate(source, self)
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            raise Error(f"the declaration of {self.op.name} cannot evaluate {source!r}: {error}") from error

    def holds(self, rule: Rule) -> Truth:
        """Decide a rule that has an expression."""
        try:
            truth = self.evaluate(rule.statement)
            return UNDECIDED if truth is UNDECIDED else bool(truth)
        except NotKnownYet:
            return UNDECIDED

    def explain(self, rule: Rule) -> str:
        """Say with which values a rule fails."""
        if rule.says:
            return re.sub(r"\{(\w+)\}", lambda match: self._show(match[1]), rule.says)
        return ", ".join(f"{name} = {self._show(name)}" for name in expressions.names_in(rule.statement))

    def dtype_of(self, port: Port) -> DType | None:
        kind = port.type or ""
        if kind in self.op.attr:
            dtype: DType | None = self.attrs[kind]
            return dtype
        return self._dtypes[kind][0] if kind in self._dtypes else BY_NAME.get(kind)

    def shape_of(self, port: Port) -> Shape | None:
        """Fill in an output's pattern."""
        shape: list[Any] = []
        for token in port.tokens:
            if token.startswith("?"):
                shape.append(fresh() if token == "?" else self._sizes.setdefault(token, fresh()))
                continue
            try:
                value = int(token) if token.isdecimal() else self[name_in(token)]
            except NotKnownYet:
                if token.startswith("*"):
                    return None
                value = fresh()
            if token.startswith("*") != isinstance(value, tuple):
                raise Error(f"the declaration of {self.op.name} has {token} in {port.tag}'s shape, but it is {value}")
            shape += value if isinstance(value, tuple) else [value]
        return (shape[0], *shape[2:], shape[1]) if self._channels_last(port) else tuple(shape)

    def _show(self, name: str) -> str:
        try:
            return repr(self[name])
        except NotKnownYet:
            return "?"

    def _channels_last(self, port: Port) -> bool:
        return port.follows is not None and self.attrs[port.follows] == "channels_last"

    def _match_dtype(self, port: Port, type_: TensorType) -> None:
        if port.type is None or type_.dtype is None:
            return
        rule, is_variable = f"{port.tag}_dtype", port.type in self.op.types
        if type_.is_list != port.is_list:
            raise BrokenRule(rule, f"it is {type_}", f"{port.tag} is a {'list' if port.is_list else 'tensor'}")
        if type_.dtype not in (self.op.dtypes[port.type] if is_variable else [self.dtype_of(port)]):
            allowed = " or ".join(self.op.types[port.type]) if is_variable else name_of(self.dtype_of(port))
            raise BrokenRule(rule, f"it is {name_of(type_.dtype)}", f"{port.tag} is {allowed}")
        if is_variable:
            dtype, source = self._dtypes.setdefault(port.type, (type_.dtype, port.tag))
            if dtype != type_.dtype:
                detail = f"{name_of(type_.dtype)} is not {name_of(dtype)}; cast one of them"
                raise BrokenRule(rule, detail, f"{port.tag} has the dtype of {source}")

    def _run_length(self, run: str) -> int | None:
        if run in self._sizes:
            return len(self._sizes[run])
        values = (self.attrs.get(attr.name) for attr in self.op.attrs if run in (attr.per, attr.name))
        return next((len(value) for value in values if isinstance(value, tuple)), None)

    def _match_attr(self, name: str) -> None:
        """Hold the sizes that an input's pattern gave to an attribute's name to that attribute."""
        found, wanted = self._sizes[name], self.attrs[name]
        if self.op.attr[name].per not in (None, *self._sizes):
            return
        sizes, entries = (each if isinstance(each, tuple) else (each,) for each in (found, wanted))
        if len(sizes) != len(entries) or any(equal(a, b) is False for a, b in zip(sizes, entries, strict=True)):
            port = next(port for port in self.op.inputs if name in map(name_in, port.tokens))
            statement = f"{port.tag} is [{', '.join(port.tokens)}]"
            raise BrokenRule(f"{port.tag}_shape", f"{name} is {wanted}, but {port.tag} has {found}", statement)
        if all(isinstance(entry, int) for entry in entries):
            self._sizes[name] = wanted

    def _match_shape(self, port: Port, shape: Shape | None, own: dict[str, Size]) -> None:
        """`own` takes the sizes in which the tensors of a variadic input may differ."""

        def broken(detail: str) -> BrokenRule:
            order = ", channels last" if self._channels_last(port) else ""
            return BrokenRule(f"{port.tag}_shape", detail, f"{port.tag} is [{', '.join(port.tokens)}]{order}")

        runs = [token for token in port.tokens if token.startswith("*")]
        lengths = {token: self._run_length(token[1:]) if token in runs else 1 for token in port.tokens}
        if shape is not None and runs:
            # One run takes whatever is left, even if an attribute disagrees: that is the attribute's fault.
            open_runs = [run for run in runs if lengths[run] is None] or [r for r in runs if r[1:] not in self._sizes]
            if len(open_runs) > 1 and lengths[open_runs[0]] is None:
                name = next((attr.name for attr in self.op.attrs if f"*{attr.per}" in open_runs), "")
                if name not in self.attrs:
                    return
                raise BrokenRule(f"{name}_length", f"it is {self.attrs[name]}", f"{name} has one entry for each axis")
            if open_runs:
                others = sum(lengths[token] or 0 for token in port.tokens if token != open_runs[-1])
                lengths[open_runs[-1]] = max(len(shape) - others, 0) // port.tokens.count(open_runs[-1])
        if None in lengths.values():
            return
        rank = sum(lengths[token] or 0 for token in port.tokens)
        if shape is None:
            shape = tuple(fresh() for _ in range(rank))
        elif len(shape) != rank:
            raise broken(f"its rank is {len(shape)}")
        elif self._channels_last(port):
            shape = (shape[0], shape[-1], *shape[1:-1])
        for token in port.tokens:
            sizes, shape = shape[: lengths[token]], shape[lengths[token] :]
            if token.startswith("+"):
                own[token] = sizes[0]
                continue
            name = name_in(token)
            found = sizes if token in runs else sizes[0]
            known: Any = int(token) if token.isdecimal() else self._sizes.get(name, found)
            pairs = list(zip(known if token in runs else [known], sizes, strict=True))
            if any(equal(a, b) is False for a, b in pairs):
                raise broken(f"{name} is {known}, but {port.tag} has {found}")
            best = tuple(b if isinstance(b, int) else a for a, b in pairs)
            self._sizes[name] = best if token in runs else best[0]
