"""Stock MaskablePPO from sb3-contrib, over the native batch."""
