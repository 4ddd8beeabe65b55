"""The bearer token of the ops API."""

from django.conf import settings
from django.utils.crypto import constant_time_compare
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated
from rest_framework.request import Request


class OpsToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, None]:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        known = settings.OPS_TOKEN and constant_time_compare(token.strip(), settings.OPS_TOKEN)
        if scheme.lower() != "bearer" or not known:
            raise NotAuthenticated("Send the ops token as `Authorization: Bearer <token>`.")
        return None, None

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
