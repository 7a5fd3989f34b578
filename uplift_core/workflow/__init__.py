"""Each thing that a user does, as one call that pages, commands and Python all make."""
