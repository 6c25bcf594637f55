"""Networks for the encodings, and any torch module as an agent."""
