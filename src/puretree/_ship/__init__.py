"""Trees for other runtimes: SQL, Python and ONNX."""
