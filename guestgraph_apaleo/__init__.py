"""The GuestGraph connector for Apaleo."""
