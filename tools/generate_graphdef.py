"""Regenerates the importer's protobuf module from graphdef.proto. It needs `pip install grpcio-tools`."""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
PROTO = SOURCE / "opgraph/importers/tensorflow/graphdef.proto"

protoc = [sys.executable, "-m", "grpc_tools.protoc", f"-I{SOURCE}", f"--python_out={SOURCE}", f"--pyi_out={SOURCE}"]
subprocess.run([*protoc, str(PROTO)], check=True)

# protoc demands a runtime as new as itself, though the module uses nothing that protobuf 5 lacks.
module = PROTO.with_name("graphdef_pb2.py")
version_check = r"from google.protobuf import runtime_version.*?\n|_runtime_version\.Validate.*?\n\)\n"
module.write_text(re.sub(version_check, "", module.read_text(), flags=re.DOTALL))
stub = module.with_suffix(".pyi")
stub.write_text(f'# mypy: disable-error-code="type-arg"\n{stub.read_text()}')
