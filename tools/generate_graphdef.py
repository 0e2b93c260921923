"""Regenerates the TensorFlow importer's protobuf modules from its .proto files. It needs `pip install grpcio-tools`."""

import re
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).parents[1] / "src"
PROTOC = [sys.executable, "-m", "grpc_tools.protoc", f"-I{SOURCE}", f"--python_out={SOURCE}", f"--pyi_out={SOURCE}"]
# protoc demands a runtime as new as itself, though the modules use nothing that protobuf 5 lacks.
VERSION_CHECK = r"from google.protobuf import runtime_version.*?\n|_runtime_version\.Validate.*?\n\)\n"

for proto in (SOURCE / "opgraph/importers/tensorflow").rglob("*.proto"):
    subprocess.run([*PROTOC, str(proto)], check=True)
    module = proto.with_name(f"{proto.stem}_pb2.py")
    module.write_text(re.sub(VERSION_CHECK, "", module.read_text(), flags=re.DOTALL))
    stub = module.with_suffix(".pyi")
    stub.write_text(f'# mypy: disable-error-code="type-arg"\n{stub.read_text()}')
