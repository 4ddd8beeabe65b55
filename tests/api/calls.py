"""Every call of the ops API that needs the token."""

from uuid import UUID


def calls(name="lakeview", run_id=UUID(int=1), stay="R-1", guest_id=UUID(int=2)):  # noqa: B008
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
        ("POST", "splits/decide"),
        ("GET", "changes"),
        ("GET", "held-ids"),
        ("GET", "export"),
        ("GET", f"guests/{guest_id}/records"),
        ("POST", f"guests/{guest_id}/erase"),
        ("GET", "left-in-engine"),
        ("POST", "pause"),
        ("POST", "resume"),
    ]
    under = [(method, f"/connections/{name}/{path}") for method, path in of_a_connection]
    return [
        *under,
        ("POST", "/reload"),
        ("POST", "/alerts/test"),
        ("GET", "/status"),
        ("GET", "/metrics"),
    ]
