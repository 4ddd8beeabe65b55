"""The bearer tokens of the ops API."""

from django.conf import settings
from django.utils.crypto import constant_time_compare
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request

from connections.config import configs


class OpsToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, None]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        for accepted in self.tokens(request) if scheme.lower() == "bearer" else ():
            if accepted and constant_time_compare(token.strip(), accepted):
                return None, None
        raise NotAuthenticated("Send the ops token as `Authorization: Bearer <token>`.")

    def tokens(self, request: Request) -> list[str | None]:
        return [settings.OPS_TOKEN]

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class OpsOrReadToken(OpsToken):
    """Also takes the `readToken` of the connection in the path."""

    def tokens(self, request: Request) -> list[str | None]:
        context = request.parser_context or {}
        config = configs().get(context["kwargs"]["connectionId"])
        return [settings.OPS_TOKEN, config.read_token if config else None]
