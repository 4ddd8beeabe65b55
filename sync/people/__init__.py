"""Who is who: names, contacts, and which identifiers a record may carry."""
