"""The ops on strings whose cost in Python grows with each word or feature."""

from functools import partial

from opgraph.dtypes import STRING, Array
from opgraph.kernels.cpu.extension import native
from opgraph.kernels.reference.text import records, tables
from opgraph.kernels.tasks import DynamicKernel


@partial(DynamicKernel, objection=lambda _, attrs: "" if attrs["limit"] < 0 else "the native kernel takes no limit")
def split_strings(x: Array, separator: Array, *, at: str, keep_empty: bool, limit: int) -> tuple[Array, Array]:
    parts, counts = native.split_strings(x, separator.item(), at == "any_byte", keep_empty)
    return parts, counts.reshape(x.shape)


@partial(DynamicKernel, objection=lambda dtypes, _: "" if dtypes[0] == STRING else "the keys are not strings")
def lookup(x: Array, keys: Array, values: Array, default: Array) -> Array:
    places = tables.indexed(keys, native.StringIndex).find(x)
    return tables.values_at(places.reshape(x.shape), keys, values, default)


@DynamicKernel
def parse_examples(serialised: Array, keys: Array, *, form: str) -> list[Array]:
    features = records.read_form(form)
    found = native.read_examples(serialised, keys, "".join([dtype.kind for dtype, _ in features]))
    if found is None:
        return records.parse_examples(serialised, keys, form=form)
    return records.arranged(found[0].reshape(len(keys), len(serialised)), found[1:], keys, features)
