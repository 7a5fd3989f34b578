"""From bytes to cells of text, and from cells to typed columns."""
