"""The GuestGraph connector for Apaleo."""

__version__ = "0.4.0"
