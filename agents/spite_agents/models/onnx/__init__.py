"""Writing a network as an ONNX file, and playing one."""
