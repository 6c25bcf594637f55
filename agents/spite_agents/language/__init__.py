"""Language models as agents: the player, a client for servers, and the cache of their replies."""
