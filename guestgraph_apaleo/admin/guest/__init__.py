"""The page of one guest, with its download and its Erase button."""
