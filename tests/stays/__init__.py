"""Made-up stays with the truth about who is who, for tests and benchmarks.

`lived` and `returning` each write waves of versions, and `play` puts those into an account.
"""
