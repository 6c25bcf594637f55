"""The largest inputs that are accepted. Each is checked before anything is allocated."""

MAX_ACTIONS = 1_000_000
MAX_BATCH = 1 << 18
MAX_LOG_BYTES = 1 << 32
MAX_FILE_BYTES = 16 << 20
MAX_NESTING = 32
MAX_REWARD = 1_000_000
MAX_SEED = (1 << 64) - 1
MAX_THREADS = 256
MAX_BYTES = 8 << 30  # Of the observations that one call gives.
