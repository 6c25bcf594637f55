"""What a run is made with besides its config: its network, reward, start and opponents."""
