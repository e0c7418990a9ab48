"""`python -m fuzzy_gbml` is the `fuzzy-gbml` command."""

from fuzzy_gbml.cli import main

if __name__ == "__main__":
    main()
