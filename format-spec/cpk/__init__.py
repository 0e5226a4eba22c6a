"""A reader and a writer of control packs, which follow ../README.md for clarity and not for speed."""
