"""The console's users, and the list of what they did."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from connections.admin import filters
from connections.admin.base import ReadOnlyAdmin
from connections.admin.changelist import column
from connections.templatetags.console import exact, link
from guestgraph_apaleo.models import Action

# Importing UserAdmin registered both. The two groups come from a migration, and are not edited.
admin.site.unregister([Group, User])


@admin.register(User)
class Users(UserAdmin[User]):
    heading = "Users"
    fieldsets = [
        (None, {"fields": ["username", "new_password", "groups", "is_superuser", "is_active"]})
    ]
    add_fieldsets = ((None, {"fields": ["username", "password1", "password2", "groups"]}),)
    readonly_fields = ["new_password"]
    filter_horizontal = ()
    list_display = ["username", "role", "is_active", "last_login"]
    list_filter = search_fields = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        people = super().get_queryset(request).exclude(username__contains=" ")
        return people.prefetch_related("groups")

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": self.heading})

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        return db_field.formfield(
            widget=forms.CheckboxSelectMultiple,
            help_text="A Viewer may look at everything. An Operator may also act.",
        )

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        # An account here is for nothing but the console.
        obj.is_staff = True
        super().save_model(request, obj, form, change)

    def has_delete_permission(self, request: HttpRequest, obj: User | None = None) -> bool:
        """It would delete the record of what they did. An account is made inactive instead."""
        return False

    def role(self, user: User) -> str:
        return "Superuser" if user.is_superuser else ", ".join(map(str, user.groups.all()))

    @admin.display(description="password")
    def new_password(self, user: User) -> str:
        url = reverse("admin:auth_user_password_change", args=[user.pk])
        return link(url, "Set a new password")


class ByConnection(filters.ByConnection):
    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        name = self.value()
        of_connections = queryset.exclude(content_type__model="user")
        return of_connections.filter(object_id=name) if name else queryset


@admin.register(Action)
class Activity(ReadOnlyAdmin):
    heading = "Activity"
    lead = "What was done in the console and by whom, newest first."
    when_empty = "Nobody has done anything yet. Each action in the console will be listed here."
    list_display = ["when", "user", "on", "what"]
    list_filter = [ByConnection]
    list_select_related = ["user", "content_type"]
    views = ["changelist"]

    when = column("when", lambda action: exact(action.action_time))
    what = column("what", lambda action: action.get_change_message())

    def on(self, action: Action) -> str:
        on_a_user = action.content_type and action.content_type.model == "user"
        return f"user {action.object_repr}" if on_a_user else action.object_repr
