"""Results as words, tables, figures and files."""
