import sys

from spite_cli.entry import main

if __name__ == "__main__":
    sys.exit(main())
