"""Every call of the ops API that needs the token."""

from uuid import UUID


def calls(name="lakeview", run_id=UUID(int=1), stay="R-1"):  # noqa: B008
    of_a_connection = [
        ("POST", "sync/full"),
        ("POST", "sync/reconcile"),
        ("POST", "refresh"),
        ("POST", "refill"),
        ("GET", "runs"),
        ("GET", f"runs/{run_id}"),
        ("POST", f"runs/{run_id}/cancel"),
        ("PUT", "subscription"),
        ("DELETE", "subscription"),
        ("GET", f"objects/reservation/{stay}"),
        ("GET", "deliveries"),
        ("POST", "deliveries/retry"),
        ("GET", "splits"),
    ]
    under = [(method, f"/connections/{name}/{path}") for method, path in of_a_connection]
    return [*under, ("GET", "/status"), ("GET", "/metrics")]
