"""Whether the tenant is the right one."""
