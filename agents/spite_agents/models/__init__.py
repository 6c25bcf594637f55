"""The stored format of a network, and what plays one: NumPy, torch, ONNX or SB3."""
