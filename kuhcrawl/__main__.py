"""`python -m kuhcrawl`."""

from kuhcrawl.cli import main

if __name__ == "__main__":
    main()
