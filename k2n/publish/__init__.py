"""The ledger and the book's build."""
