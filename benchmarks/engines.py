"""Empty tenants for a benchmark: the stand-in's, or those of the engine at TEST_ENGINE_URL."""

import os

import requests


class EngineApi(requests.Session):
    def __init__(self, url, key):
        super().__init__()
        self.url, self.key = url.rstrip("/").removesuffix("/api/v1"), key
        self.headers["X-API-Key"] = key

    def request(self, method, path, **options):
        return super().request(method, f"{self.url}/api/v1{path}", timeout=600, **options)

    def read(self, path, **query):
        response = self.get(path, params=query)
        response.raise_for_status()
        return response.json()

    def threshold(self):
        return self.read("/config/matching")["reviewThreshold"]

    def set_threshold(self, value):
        config = self.read("/config/matching") | {"reviewThreshold": value}
        self.put("/config/matching", json=config).raise_for_status()

    def claim(self):
        """Marks the tenant as used. False if a benchmark has done so before."""
        response = self.post("/source-systems", json={"code": "benchmark", "name": "Benchmark"})
        if response.status_code == 409:
            return False
        response.raise_for_status()
        return True


def is_real():
    return bool(os.environ.get("TEST_ENGINE_URL") and os.environ.get("TEST_ENGINE_KEYS"))


def stand_in(site):
    return EngineApi(site.engine.url, site.engine.add_tenant().key)


def empty_tenant(site):
    """Of a real engine, the first in TEST_ENGINE_KEYS that no benchmark has used."""
    if not is_real():
        return stand_in(site)
    for key in os.environ["TEST_ENGINE_KEYS"].split(","):
        tenant = EngineApi(os.environ["TEST_ENGINE_URL"], key.strip())
        if tenant.claim():
            return tenant
    raise SystemExit("Every tenant in TEST_ENGINE_KEYS is used. Add the keys of empty ones.")
