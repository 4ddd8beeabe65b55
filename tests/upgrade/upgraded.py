"""This code on a release's database, seen only through commands, HTTP and the engine."""

import json
import re
from html import unescape

import requests

from tests.harness.processes import eventually
from tests.upgrade.release import PASSWORD


class Upgraded:
    """It starts no workers, so the state stands as the migrations left it."""

    def __init__(self, site):
        self.site = site
        self.asked_before = len(site.engine.requests)
        self.served = site.serve("--only", "web")
        self.sessions = {}

    def call(self, method, path, **query):
        answer = self.served.api(method, f"/connections/lakeview/{path}", params=query)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def items(self, name):
        return self.get(name)["items"]

    def object(self, stay):
        return self.get(f"objects/reservation/{stay}")

    def command(self, *arguments):
        done = self.site.command(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def assert_verify_is_clean(self):
        assert "; 0 differ" in self.command("verify")

    def sent(self):
        """Every record that was posted since the upgrade, duplicates too."""
        records = []
        for request in self.site.engine.requests[self.asked_before :]:
            if request.method == "POST" and request.path.endswith("/records"):
                records += json.loads(request.body)
        return [record for record in records if record["sourceSystem"] == "apaleo"]

    def objects_sent(self):
        return {record["sourceObject"]["id"] for record in self.sent()}

    def wait_until_idle(self):
        def is_idle():
            status = self.served.status()
            waiting = status["pendingEvents"] or status["fullSyncOwed"]
            return not waiting and all(run["outcome"] for run in self.items("runs"))

        eventually(is_idle, within=180)

    def html(self, path, user="ada"):
        if user not in self.sessions:
            self.sessions[user] = self.log_in(user)
        answer = self.sessions[user].get(self.served.url + path, timeout=60)
        assert answer.status_code == 200
        assert "/login/" not in answer.url
        return answer.text

    def text(self, path, user="ada"):
        return " ".join(unescape(re.sub("<[^>]+>", " ", self.html(path, user))).split())

    def log_in(self, user):
        session, url = requests.Session(), f"{self.served.url}/admin/login/?next=/admin/"
        token = re.search(r'csrfmiddlewaretoken" value="(\w+)', session.get(url, timeout=60).text)
        form = {"username": user, "password": PASSWORD, "csrfmiddlewaretoken": token[1]}
        session.post(url, form, timeout=60)
        return session
