"""The console's users."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from connections.templatetags.console import badge, link
from guestgraph_apaleo.admin import logins
from guestgraph_apaleo.admin.activity import show_history
from guestgraph_apaleo.admin.user_forms import AddUser, ChangeUser, SetPassword

NAMES_SHOWN = 5

# Importing UserAdmin registered both. The two groups come from a migration, and are not edited.
admin.site.unregister([Group, User])


@admin.register(User)
class Users(UserAdmin[User]):
    heading = "Users"
    form = ChangeUser
    add_form = AddUser
    change_password_form = SetPassword
    change_user_password_template = "admin/set_password.html"
    readonly_fields = ["new_password"]
    filter_horizontal = ()
    list_display = ["username", "role", "sees", "lock", "is_active", "last_login"]
    list_filter = ()
    search_fields = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        people = super().get_queryset(request).exclude(username__contains=" ")
        return people.prefetch_related("groups", "limit__connections")

    def get_fieldsets(self, request: HttpRequest, obj: User | None = None) -> Any:
        fields = ["username", "password1", "password2", "groups"]
        if obj:
            rights = ["groups", "is_superuser", "is_active", "as_opened"]
            fields = ["username", "new_password", *rights]
            if logins.is_locked(obj):
                fields.append("unlock")
        return [(None, {"fields": fields}), ("Connections", {"fields": ["limited", "connections"]})]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.heading})

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        return db_field.formfield(
            widget=forms.CheckboxSelectMultiple,
            help_text="A Viewer may look. An Operator may also act.",
        )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        # An account here is for nothing but the console.
        obj.is_staff = True
        super().save_model(request, obj, form, change)
        form.save_limit()
        if "is_active" in form.changed_data:
            logins.end_sessions(obj)
            if obj == request.user:
                request.session.flush()
        if form.cleaned_data.get("unlock"):
            logins.unlock(obj)

    def construct_change_message(self, request: HttpRequest, form: Any, *_: Any, **__: Any) -> Any:
        return form.describe()

    def history_view(
        self, request: HttpRequest, object_id: str, extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return show_history(account=object_id)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """It would delete the record of what they did. An account is made inactive instead."""
        return False

    def role(self, user: User) -> str:
        if user.is_superuser:
            return "Superuser"
        return ", ".join(str(group) for group in user.groups.all())

    @admin.display(description="connections")
    def sees(self, user: User) -> str:
        if user.is_superuser or not hasattr(user, "limit"):
            return "all"
        names = [connection.name for connection in user.limit.connections.all()]
        if len(names) > NAMES_SHOWN:
            return f"{len(names):,}"
        return ", ".join(names) or "none"

    def lock(self, user: User) -> str:
        return badge("LOCKED") if logins.is_locked(user) else ""

    @admin.display(description="password")
    def new_password(self, user: User) -> str:
        url = reverse("admin:auth_user_password_change", args=[user.pk])
        return link(url, "Set a new password")
