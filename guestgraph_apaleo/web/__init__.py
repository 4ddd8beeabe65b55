"""The HTTP edge: the WSGI application, middleware, and the pages that need no token."""
