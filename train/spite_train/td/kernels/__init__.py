"""The compiled parts of TD learning."""
