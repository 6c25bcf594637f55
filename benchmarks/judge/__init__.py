"""Whether what reviews and replays claim is true."""
