"""What each kind of mistake costs an agent, measured over many games."""
