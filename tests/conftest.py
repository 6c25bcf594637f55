import os

# Torch's threads spin while they wait, and crawl when pytest's workers share the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
