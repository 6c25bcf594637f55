"""Networks as torch modules: the shipped ones, the contract of any, and their agent."""
