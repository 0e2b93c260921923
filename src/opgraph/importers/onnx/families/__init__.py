"""The translations of ONNX's ops. Each module is a row of the table in docs/onnx.md."""
