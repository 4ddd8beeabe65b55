"""Django's two database backends, made to notice a connection that only looks alive."""
