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
        is_known = self.accepts(request, token.strip())
        if scheme.lower() != "bearer" or not is_known:
            raise NotAuthenticated("Send the ops token as `Authorization: Bearer <token>`.")
        return None, None

    def accepts(self, request: Request, token: str) -> bool:
        for accepted in self.tokens(request):
            if accepted and constant_time_compare(token, accepted):
                return True
        return False

    def tokens(self, request: Request) -> list[str | None]:
        return [settings.OPS_TOKEN]

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class OpsOrReadToken(OpsToken):
    """Also takes the `readToken` of the connection in the path."""

    def tokens(self, request: Request) -> list[str | None]:
        context = request.parser_context or {}
        config = configs().get(context["kwargs"]["connectionId"])

        tokens = super().tokens(request)
        if config:
            tokens.append(config.read_token)
        return tokens
