# mypy: disable-error-code="type-arg"
from opgraph.importers.tensorflow import graphdef_pb2 as _graphdef_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SavedModel(_message.Message):
    __slots__ = ("meta_graphs",)
    META_GRAPHS_FIELD_NUMBER: _ClassVar[int]
    meta_graphs: _containers.RepeatedCompositeFieldContainer[MetaGraph]
    def __init__(self, meta_graphs: _Optional[_Iterable[_Union[MetaGraph, _Mapping]]] = ...) -> None: ...

class MetaGraph(_message.Message):
    __slots__ = ("meta_info_def", "graph_def", "saver_def", "collection_def", "signature_def", "asset_file_def", "object_graph_def")
    class Info(_message.Message):
        __slots__ = ("tags",)
        TAGS_FIELD_NUMBER: _ClassVar[int]
        tags: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, tags: _Optional[_Iterable[str]] = ...) -> None: ...
    class Saver(_message.Message):
        __slots__ = ("restore_op_name",)
        RESTORE_OP_NAME_FIELD_NUMBER: _ClassVar[int]
        restore_op_name: str
        def __init__(self, restore_op_name: _Optional[str] = ...) -> None: ...
    class CollectionDefEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Collection
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Collection, _Mapping]] = ...) -> None: ...
    class SignatureDefEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: SignatureDef
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[SignatureDef, _Mapping]] = ...) -> None: ...
    META_INFO_DEF_FIELD_NUMBER: _ClassVar[int]
    GRAPH_DEF_FIELD_NUMBER: _ClassVar[int]
    SAVER_DEF_FIELD_NUMBER: _ClassVar[int]
    COLLECTION_DEF_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_DEF_FIELD_NUMBER: _ClassVar[int]
    ASSET_FILE_DEF_FIELD_NUMBER: _ClassVar[int]
    OBJECT_GRAPH_DEF_FIELD_NUMBER: _ClassVar[int]
    meta_info_def: MetaGraph.Info
    graph_def: _graphdef_pb2.GraphDef
    saver_def: MetaGraph.Saver
    collection_def: _containers.MessageMap[str, Collection]
    signature_def: _containers.MessageMap[str, SignatureDef]
    asset_file_def: _containers.RepeatedCompositeFieldContainer[Asset]
    object_graph_def: SavedObjects
    def __init__(self, meta_info_def: _Optional[_Union[MetaGraph.Info, _Mapping]] = ..., graph_def: _Optional[_Union[_graphdef_pb2.GraphDef, _Mapping]] = ..., saver_def: _Optional[_Union[MetaGraph.Saver, _Mapping]] = ..., collection_def: _Optional[_Mapping[str, Collection]] = ..., signature_def: _Optional[_Mapping[str, SignatureDef]] = ..., asset_file_def: _Optional[_Iterable[_Union[Asset, _Mapping]]] = ..., object_graph_def: _Optional[_Union[SavedObjects, _Mapping]] = ...) -> None: ...

class Collection(_message.Message):
    __slots__ = ("node_list", "bytes_list", "any_list")
    class Names(_message.Message):
        __slots__ = ("value",)
        VALUE_FIELD_NUMBER: _ClassVar[int]
        value: _containers.RepeatedScalarFieldContainer[str]
        def __init__(self, value: _Optional[_Iterable[str]] = ...) -> None: ...
    class Bytes(_message.Message):
        __slots__ = ("value",)
        VALUE_FIELD_NUMBER: _ClassVar[int]
        value: _containers.RepeatedScalarFieldContainer[bytes]
        def __init__(self, value: _Optional[_Iterable[bytes]] = ...) -> None: ...
    class Any(_message.Message):
        __slots__ = ("value", "asset")
        VALUE_FIELD_NUMBER: _ClassVar[int]
        ASSET_FIELD_NUMBER: _ClassVar[int]
        value: bytes
        asset: Asset
        def __init__(self, value: _Optional[bytes] = ..., asset: _Optional[_Union[Asset, _Mapping]] = ...) -> None: ...
    class Anys(_message.Message):
        __slots__ = ("value",)
        VALUE_FIELD_NUMBER: _ClassVar[int]
        value: _containers.RepeatedCompositeFieldContainer[Collection.Any]
        def __init__(self, value: _Optional[_Iterable[_Union[Collection.Any, _Mapping]]] = ...) -> None: ...
    NODE_LIST_FIELD_NUMBER: _ClassVar[int]
    BYTES_LIST_FIELD_NUMBER: _ClassVar[int]
    ANY_LIST_FIELD_NUMBER: _ClassVar[int]
    node_list: Collection.Names
    bytes_list: Collection.Bytes
    any_list: Collection.Anys
    def __init__(self, node_list: _Optional[_Union[Collection.Names, _Mapping]] = ..., bytes_list: _Optional[_Union[Collection.Bytes, _Mapping]] = ..., any_list: _Optional[_Union[Collection.Anys, _Mapping]] = ...) -> None: ...

class VariableDef(_message.Message):
    __slots__ = ("variable_name",)
    VARIABLE_NAME_FIELD_NUMBER: _ClassVar[int]
    variable_name: str
    def __init__(self, variable_name: _Optional[str] = ...) -> None: ...

class SignatureDef(_message.Message):
    __slots__ = ("inputs", "outputs")
    class InputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: TensorInfo
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[TensorInfo, _Mapping]] = ...) -> None: ...
    class OutputsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: TensorInfo
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[TensorInfo, _Mapping]] = ...) -> None: ...
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    inputs: _containers.MessageMap[str, TensorInfo]
    outputs: _containers.MessageMap[str, TensorInfo]
    def __init__(self, inputs: _Optional[_Mapping[str, TensorInfo]] = ..., outputs: _Optional[_Mapping[str, TensorInfo]] = ...) -> None: ...

class TensorInfo(_message.Message):
    __slots__ = ("name", "dtype", "tensor_shape", "coo_sparse", "composite_tensor")
    class Sparse(_message.Message):
        __slots__ = ("values_tensor_name", "indices_tensor_name", "dense_shape_tensor_name")
        VALUES_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
        INDICES_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
        DENSE_SHAPE_TENSOR_NAME_FIELD_NUMBER: _ClassVar[int]
        values_tensor_name: str
        indices_tensor_name: str
        dense_shape_tensor_name: str
        def __init__(self, values_tensor_name: _Optional[str] = ..., indices_tensor_name: _Optional[str] = ..., dense_shape_tensor_name: _Optional[str] = ...) -> None: ...
    class Composite(_message.Message):
        __slots__ = ("components",)
        COMPONENTS_FIELD_NUMBER: _ClassVar[int]
        components: _containers.RepeatedCompositeFieldContainer[TensorInfo]
        def __init__(self, components: _Optional[_Iterable[_Union[TensorInfo, _Mapping]]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    TENSOR_SHAPE_FIELD_NUMBER: _ClassVar[int]
    COO_SPARSE_FIELD_NUMBER: _ClassVar[int]
    COMPOSITE_TENSOR_FIELD_NUMBER: _ClassVar[int]
    name: str
    dtype: _graphdef_pb2.DataType
    tensor_shape: _graphdef_pb2.Shape
    coo_sparse: TensorInfo.Sparse
    composite_tensor: TensorInfo.Composite
    def __init__(self, name: _Optional[str] = ..., dtype: _Optional[_Union[_graphdef_pb2.DataType, str]] = ..., tensor_shape: _Optional[_Union[_graphdef_pb2.Shape, _Mapping]] = ..., coo_sparse: _Optional[_Union[TensorInfo.Sparse, _Mapping]] = ..., composite_tensor: _Optional[_Union[TensorInfo.Composite, _Mapping]] = ...) -> None: ...

class Asset(_message.Message):
    __slots__ = ("tensor_info", "filename")
    TENSOR_INFO_FIELD_NUMBER: _ClassVar[int]
    FILENAME_FIELD_NUMBER: _ClassVar[int]
    tensor_info: TensorInfo
    filename: str
    def __init__(self, tensor_info: _Optional[_Union[TensorInfo, _Mapping]] = ..., filename: _Optional[str] = ...) -> None: ...

class SavedObjects(_message.Message):
    __slots__ = ("nodes",)
    class Variable(_message.Message):
        __slots__ = ("trainable", "name")
        TRAINABLE_FIELD_NUMBER: _ClassVar[int]
        NAME_FIELD_NUMBER: _ClassVar[int]
        trainable: bool
        name: str
        def __init__(self, trainable: _Optional[bool] = ..., name: _Optional[str] = ...) -> None: ...
    class Object(_message.Message):
        __slots__ = ("variable",)
        VARIABLE_FIELD_NUMBER: _ClassVar[int]
        variable: SavedObjects.Variable
        def __init__(self, variable: _Optional[_Union[SavedObjects.Variable, _Mapping]] = ...) -> None: ...
    NODES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[SavedObjects.Object]
    def __init__(self, nodes: _Optional[_Iterable[_Union[SavedObjects.Object, _Mapping]]] = ...) -> None: ...

class CheckpointObjects(_message.Message):
    __slots__ = ("nodes",)
    class Tensor(_message.Message):
        __slots__ = ("checkpoint_key",)
        CHECKPOINT_KEY_FIELD_NUMBER: _ClassVar[int]
        checkpoint_key: str
        def __init__(self, checkpoint_key: _Optional[str] = ...) -> None: ...
    class Object(_message.Message):
        __slots__ = ("attributes",)
        ATTRIBUTES_FIELD_NUMBER: _ClassVar[int]
        attributes: _containers.RepeatedCompositeFieldContainer[CheckpointObjects.Tensor]
        def __init__(self, attributes: _Optional[_Iterable[_Union[CheckpointObjects.Tensor, _Mapping]]] = ...) -> None: ...
    NODES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[CheckpointObjects.Object]
    def __init__(self, nodes: _Optional[_Iterable[_Union[CheckpointObjects.Object, _Mapping]]] = ...) -> None: ...

class CheckpointState(_message.Message):
    __slots__ = ("model_checkpoint_path",)
    MODEL_CHECKPOINT_PATH_FIELD_NUMBER: _ClassVar[int]
    model_checkpoint_path: str
    def __init__(self, model_checkpoint_path: _Optional[str] = ...) -> None: ...

class IndexHeader(_message.Message):
    __slots__ = ("num_shards", "endianness")
    NUM_SHARDS_FIELD_NUMBER: _ClassVar[int]
    ENDIANNESS_FIELD_NUMBER: _ClassVar[int]
    num_shards: int
    endianness: int
    def __init__(self, num_shards: _Optional[int] = ..., endianness: _Optional[int] = ...) -> None: ...

class IndexEntry(_message.Message):
    __slots__ = ("dtype", "shape", "shard_id", "offset", "size", "crc32c", "slices")
    class Extent(_message.Message):
        __slots__ = ("start", "length")
        START_FIELD_NUMBER: _ClassVar[int]
        LENGTH_FIELD_NUMBER: _ClassVar[int]
        start: int
        length: int
        def __init__(self, start: _Optional[int] = ..., length: _Optional[int] = ...) -> None: ...
    class Slice(_message.Message):
        __slots__ = ("extent",)
        EXTENT_FIELD_NUMBER: _ClassVar[int]
        extent: _containers.RepeatedCompositeFieldContainer[IndexEntry.Extent]
        def __init__(self, extent: _Optional[_Iterable[_Union[IndexEntry.Extent, _Mapping]]] = ...) -> None: ...
    DTYPE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    SHARD_ID_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    CRC32C_FIELD_NUMBER: _ClassVar[int]
    SLICES_FIELD_NUMBER: _ClassVar[int]
    dtype: _graphdef_pb2.DataType
    shape: _graphdef_pb2.Shape
    shard_id: int
    offset: int
    size: int
    crc32c: int
    slices: _containers.RepeatedCompositeFieldContainer[IndexEntry.Slice]
    def __init__(self, dtype: _Optional[_Union[_graphdef_pb2.DataType, str]] = ..., shape: _Optional[_Union[_graphdef_pb2.Shape, _Mapping]] = ..., shard_id: _Optional[int] = ..., offset: _Optional[int] = ..., size: _Optional[int] = ..., crc32c: _Optional[int] = ..., slices: _Optional[_Iterable[_Union[IndexEntry.Slice, _Mapping]]] = ...) -> None: ...
