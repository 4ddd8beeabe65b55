"""The page of one guest, with its downloads and its Erase button."""
